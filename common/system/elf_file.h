/* A program or a library, with its separate debug file. Addresses are ELF virtual addresses. */
#pragma once

#include <gelf.h>

#include "system/symbol_table.h"

struct elf_file;

struct elf_symbol {
	const char *name; /* valid until elf_file_close() */
	uint64_t address, size;
	unsigned type; /* STT_FUNC, STT_GNU_IFUNC, STT_OBJECT... */
	bool is_defined;
	/* A program that is linked today would get another version of the symbol. */
	bool is_old_version;
};

typedef void elf_symbol_visitor(const struct elf_symbol *symbol, void *context);

/*
 * `descriptor` must stay open until elf_file_close(). The debug file is searched for below `root`.
 * Returns NULL, and sets no error, if the file is not ELF.
 */
[[nodiscard]] struct elf_file *elf_file_open(int descriptor, const char *root);
void elf_file_close(struct elf_file *file);
Elf *elf_file_get_handle(const struct elf_file *file);

/* Visits the debug file's symbols, then the file's own, and the exported ones last. */
void elf_file_visit_symbols(const struct elf_file *file, elf_symbol_visitor *visit, void *context);
/* False unless `address` is in the file, in a segment that has all of `flags` (PF_X, PF_W). */
[[nodiscard]] bool elf_file_get_offset(const struct elf_file *file, uint64_t address,
				       unsigned flags, uint64_t *offset);

/*
 * The functions by offset in the file, which is what a mapping gives. The table is empty if the
 * file is not ELF.
 */
[[nodiscard]] struct symbol_table *elf_read_functions(int descriptor, const char *root);
