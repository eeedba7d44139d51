/* Sections and notes, through libelf. Each function accepts a NULL `elf`, and then finds nothing.
 */
#pragma once

#include <gelf.h>

/* All zeroes is the position before the first section. */
struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	Elf_Data *data; /* its d_buf is not NULL */
};

/* NULL if the file is not ELF. elf_end() frees it. */
[[nodiscard]] Elf *elf_open_descriptor(int descriptor);

/* Advances `section` to the next one of that type. */
[[nodiscard]] bool elf_next_section(Elf *elf, GElf_Word type, struct elf_section *section);
/* Does not read the content. NULL if there is no such section. */
[[nodiscard]] Elf_Scn *elf_find_section_header(Elf *elf, const char *name, GElf_Shdr *header);
[[nodiscard]] bool elf_find_section(Elf *elf, const char *name, struct elf_section *section);

typedef void elf_note_visitor(const void *content, size_t size, void *context);
void elf_visit_notes(Elf *elf, const char *owner, GElf_Word type, elf_note_visitor *visit,
		     void *context);
