#include "system/elf_sections.h"

#include <string.h>

Elf *elf_open_descriptor(int descriptor)
{
	elf_version(EV_CURRENT);

	/* Not mapped: a file that is truncated meanwhile would raise SIGBUS. */
	Elf *elf = elf_begin(descriptor, ELF_C_READ, nullptr);
	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return nullptr;
}

[[nodiscard]] static bool read_content(struct elf_section *section)
{
	section->data = elf_getdata(section->handle, nullptr);
	return section->data && section->data->d_buf;
}

bool elf_next_section(Elf *elf, GElf_Word type, struct elf_section *section)
{
	while ((section->handle = elf_nextscn(elf, section->handle))) {
		if (gelf_getshdr(section->handle, &section->header) &&
		    section->header.sh_type == type && read_content(section))
			return true;
	}
	return false;
}

Elf_Scn *elf_find_section_header(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names_index;

	if (elf_getshdrstrndx(elf, &names_index) != 0)
		return nullptr;
	for (Elf_Scn *handle = nullptr; (handle = elf_nextscn(elf, handle));) {
		if (gelf_getshdr(handle, header) &&
		    strcmp(elf_strptr(elf, names_index, header->sh_name) ?: "", name) == 0)
			return handle;
	}
	return nullptr;
}

bool elf_find_section(Elf *elf, const char *name, struct elf_section *section)
{
	section->handle = elf_find_section_header(elf, name, &section->header);
	return section->handle && read_content(section);
}

void elf_visit_notes(Elf *elf, const char *owner, GElf_Word type, elf_note_visitor *visit,
		     void *context)
{
	size_t owner_offset, content_offset;
	GElf_Nhdr note;

	for (struct elf_section section = {}; elf_next_section(elf, SHT_NOTE, &section);) {
		const char *bytes = section.data->d_buf;

		for (size_t offset = 0; (offset = gelf_getnote(section.data, offset, &note,
							       &owner_offset, &content_offset));) {
			if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
			    memcmp(bytes + owner_offset, owner, note.n_namesz) == 0)
				visit(bytes + content_offset, note.n_descsz, context);
		}
	}
}
