#include "system/elf_file.h"

#include "base/memory.h"
#include "system/debug_file.h"
#include "system/elf_sections.h"

constexpr int VERSION_HIDDEN = 0x8000;

struct elf_file {
	Elf *elf, *debug_elf;
	int debug_descriptor;
	ARRAY_OF(GElf_Phdr) segments;
};

struct elf_file *elf_file_open(int descriptor, const char *root)
{
	Elf *elf = elf_open_descriptor(descriptor);
	GElf_Phdr segment;

	if (!elf)
		return nullptr;

	struct elf_file *file = NEW(struct elf_file);
	file->elf = elf;
	file->debug_descriptor = debug_file_open(elf, descriptor, root);
	file->debug_elf = elf_open_descriptor(file->debug_descriptor);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			APPEND(file->segments, segment);
	}
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->debug_elf);
	elf_end(file->elf);
	close_indirect(&file->debug_descriptor);
	free(file->segments.items);
	free(file);
}

Elf *elf_file_get_handle(const struct elf_file *file)
{
	return file->elf;
}

static void visit_table(Elf *elf, GElf_Word type, elf_symbol_visitor *visit, void *context)
{
	struct elf_section table = {}, versions = {};
	GElf_Sym symbol;

	if (!elf_next_section(elf, type, &table))
		return;

	bool has_versions = type == SHT_DYNSYM && elf_next_section(elf, SHT_GNU_versym, &versions);
	for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, table.header.sh_link, symbol.st_name);
		GElf_Versym version = 0;

		if (has_versions)
			gelf_getversym(versions.data, i, &version);
		if (name)
			visit(&(struct elf_symbol){ name, symbol.st_value, symbol.st_size,
						    GELF_ST_TYPE(symbol.st_info),
						    symbol.st_shndx != SHN_UNDEF,
						    version & VERSION_HIDDEN },
			      context);
	}
}

void elf_file_visit_symbols(const struct elf_file *file, elf_symbol_visitor *visit, void *context)
{
	visit_table(file->debug_elf, SHT_SYMTAB, visit, context);
	visit_table(file->elf, SHT_SYMTAB, visit, context);
	visit_table(file->elf, SHT_DYNSYM, visit, context);
}

bool elf_file_get_offset(const struct elf_file *file, uint64_t address, unsigned flags,
			 uint64_t *offset)
{
	FOR_EACH (segment, file->segments) {
		if ((segment->p_flags & flags) == flags &&
		    address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

struct function_reader {
	struct elf_file *file;
	struct symbol_table *table;
};

static void add_function(const struct elf_symbol *symbol, void *context)
{
	const struct function_reader *reader = context;
	uint64_t offset;

	if (symbol->type != STT_FUNC || !symbol->is_defined ||
	    !elf_file_get_offset(reader->file, symbol->address, PF_X, &offset))
		return;

	AUTO_FREE char *old_name =
		symbol->is_old_version ? format_string("%s@old", symbol->name) : nullptr;
	symbol_table_add(reader->table, offset, MAX(symbol->size, 1), old_name ?: symbol->name);
}

struct symbol_table *elf_read_functions(int descriptor, const char *root)
{
	struct function_reader reader = { elf_file_open(descriptor, root), symbol_table_new() };

	/* Exported names come last, so they win over internal aliases. */
	if (reader.file)
		elf_file_visit_symbols(reader.file, add_function, &reader);
	elf_file_close(reader.file);
	return reader.table;
}
