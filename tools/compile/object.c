#include "object.h"

#include <string.h>

struct btf_extension_header {
	uint16_t magic;
	uint8_t version, flags;
	uint32_t header_size;
	uint32_t functions_offset, functions_size;
	uint32_t lines_offset, lines_size;
};

static void read_symbols(struct object *object, Elf *elf, Elf_Data *table, size_t names_index)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		bool is_defined = symbol.st_shndx && symbol.st_shndx < object->sections.count;

		APPEND(object->symbols,
		       (struct object_symbol){ elf_strptr(elf, names_index, symbol.st_name) ?: "",
					       is_defined ? &object->sections.items[symbol.st_shndx]
							  : nullptr,
					       symbol.st_value, symbol.st_size,
					       GELF_ST_TYPE(symbol.st_info) == STT_FUNC });
	}
}

static void read_relocations(const struct object *object, Elf_Data *table,
			     struct object_section *section)
{
	GElf_Rel relocation;

	for (int i = 0; gelf_getrel(table, i, &relocation); i++)
		APPEND(section->relocations,
		       (struct object_relocation){
			       relocation.r_offset,
			       &object->symbols.items[GELF_R_SYM(relocation.r_info)] });
}

static uint32_t take_u32(const char **at)
{
	uint32_t number;

	memcpy(&number, *at, sizeof(number));
	*at += sizeof(number);
	return number;
}

static void read_lines(struct object *object, const struct object_section *extension)
{
	struct btf_extension_header header;

	memcpy(&header, extension->data, sizeof(header));

	const char *at = extension->data + header.header_size + header.lines_offset;
	const char *end = at + header.lines_size;
	for (uint32_t record_size = at < end ? take_u32(&at) : 0; at < end;) {
		struct object_section *section =
			object_find_section(object, btf__str_by_offset(object->btf, take_u32(&at)));

		for (uint32_t left = take_u32(&at); left; left--, at += record_size) {
			if (section)
				memcpy(EXTEND(section->lines, 1), at, sizeof(struct bpf_line_info));
		}
	}
}

static void read_tables(struct object *object, Elf *elf, GElf_Word type)
{
	for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		if (type == SHT_SYMTAB)
			read_symbols(object, elf, elf_getdata(section, nullptr), header.sh_link);
		else
			read_relocations(object, elf_getdata(section, nullptr),
					 &object->sections.items[header.sh_info]);
	}
}

bool object_read(struct object *object, const void *bytes, size_t size)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory((char *)bytes, size);
	size_t names_index;
	GElf_Shdr header;

	if (!elf || elf_getshdrstrndx(elf, &names_index) != 0)
		return fail("cannot read the compiled object: %s", elf_errmsg(-1));
	for (size_t i = 0; gelf_getshdr(elf_getscn(elf, i), &header); i++)
		APPEND(object->sections,
		       (struct object_section){ elf_strptr(elf, names_index, header.sh_name) ?: "",
						header.sh_type == SHT_NOBITS
							? nullptr
							: (const char *)bytes + header.sh_offset,
						header.sh_size, header.sh_flags & SHF_EXECINSTR,
						header.sh_flags & SHF_WRITE });
	read_tables(object, elf, SHT_SYMTAB);
	read_tables(object, elf, SHT_REL);

	const struct object_section *types = object_find_section(object, ".BTF");
	const struct object_section *extension = object_find_section(object, ".BTF.ext");
	object->btf = types ? btf__new(types->data, (uint32_t)types->size) : btf__new_empty();
	if (!object->btf)
		return fail_errno("cannot read the compiled object's BTF");
	if (extension)
		read_lines(object, extension);
	return true;
}

struct object_section *object_find_section(const struct object *object, const char *name)
{
	FOR_EACH (section, object->sections) {
		if (strcmp(section->name, name) == 0)
			return section;
	}
	return nullptr;
}

const struct object_symbol *object_find_symbol(const struct object *object, const char *name)
{
	FOR_EACH (symbol, object->symbols) {
		if (symbol->section && strcmp(symbol->name, name) == 0)
			return symbol;
	}
	return nullptr;
}

const struct object_symbol *object_find_symbol_at(const struct object *object,
						  const struct object_section *section,
						  size_t offset)
{
	FOR_EACH (symbol, object->symbols) {
		if (symbol->section == section && offset - symbol->offset < symbol->size)
			return symbol;
	}
	return nullptr;
}
