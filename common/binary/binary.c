#include "binary/binary.h"

#include <string.h>
#include <unistd.h>

#include "base/search.h"
#include "binary/binary_path.h"
#include "binary/symbol_names.h"
#include "system/elf_sections.h"

constexpr uint64_t RANGE_SIZE_LIMIT = 16 << 20;
constexpr uint64_t PLT_ENTRY_SIZE_LIMIT = 24;

static void add_symbol(const struct elf_symbol *symbol, void *context)
{
	struct binary *binary = context;
	uint64_t offset;

	if (symbol->is_defined && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
	    elf_file_get_offset(binary->file, symbol->address, PF_X, &offset))
		APPEND(binary->functions, *symbol);
}

/* Of several names for one address, the last is the one to show. */
static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->size, b->size) ?:
		COMPARE(strspn(b->name, "_"), strspn(a->name, "_")) ?: strcmp(a->name, b->name);
}

static bool has_section(Elf *elf, const char *name)
{
	return elf_find_section_header(elf, name, &(GElf_Shdr){});
}

static void read_properties(struct binary *binary)
{
	Elf *elf = elf_file_get_handle(binary->file);
	GElf_Ehdr header = {};

	elf_file_visit_symbols(binary->file, add_symbol, binary);
	SORT(binary->functions, compare_symbols);
	if (gelf_getehdr(elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64)
		binary->architecture = header.e_machine == EM_X86_64    ? &x86_64_architecture
				       : header.e_machine == EM_AARCH64 ? &arm64_architecture
									: nullptr;
	binary->is_go = has_section(elf, ".go.buildinfo") || has_section(elf, ".gopclntab");
}

struct binary *binary_open(const char *name, pid_t pid)
{
	struct binary_path found;

	if (!binary_path_open(name, pid, &found))
		return nullptr;

	AUTO_FREE char *root = found.root;
	struct binary *binary = NEW(struct binary);
	*binary = (struct binary){ found.path, found.descriptor,
				   elf_file_open(found.descriptor, root), .pid = pid };
	if (binary->file) {
		read_properties(binary);
	} else {
		error_set("%s is not an ELF program or library", binary->path);
		binary_close(&binary);
	}
	return binary;
}

void binary_close(struct binary **binary)
{
	if (!*binary)
		return;
	FOR_EACH (dependency, (*binary)->dependencies) {
		free(dependency->name);
		binary_close(&dependency->library);
	}
	free((*binary)->dependencies.items);
	call_frames_free((*binary)->frames);
	elf_file_close((*binary)->file);
	close((*binary)->descriptor);
	free((*binary)->relocations.items);
	free((*binary)->functions.items);
	free((*binary)->path);
	free(*binary);
	*binary = nullptr;
}

static const struct call_frames *get_frames(struct binary *binary)
{
	if (!binary->frames)
		binary->frames =
			call_frames_read(elf_file_get_handle(binary->file), binary->architecture);
	return binary->frames;
}

bool binary_find_range(struct binary *binary, uint64_t address, struct code_range *range)
{
	size_t index = PARTITION_POINT(binary->functions, item, item->address <= address);
	const struct elf_symbol *symbol = index ? &binary->functions.items[index - 1] : nullptr;

	if (symbol && address - symbol->address < symbol->size) {
		*range = (struct code_range){ symbol->address, symbol->size, symbol->name };
		return true;
	}
	*range = (struct code_range){};
	if (!call_frames_find_range(get_frames(binary), address, &range->start, &range->size))
		return false;
	if (symbol && symbol->address == range->start)
		range->name = symbol->name;
	return true;
}

enum frame_state binary_get_frame_state(struct binary *binary, uint64_t address)
{
	return call_frames_get_state(get_frames(binary), address);
}

bool binary_is_entry(struct binary *binary, const struct code_range *range)
{
	/* In Go, what follows a dot is part of the name. */
	bool is_cold = range->name && !binary->is_go &&
		       symbol_get_variant(range->name, nullptr) == VARIANT_COLD;

	return !is_cold && binary_get_frame_state(binary, range->start) != FRAME_OCCUPIED;
}

bool binary_decode(const struct binary *binary, const struct code_range *range, machine_code *code)
{
	struct decoder_state state = {};
	uint64_t file_offset;

	if (!binary->architecture || range->size > RANGE_SIZE_LIMIT ||
	    !elf_file_get_offset(binary->file, range->start, PF_X, &file_offset))
		return false;

	AUTO_FREE uint8_t *bytes = allocate_zeroed(range->size + 1, 1);
	if (pread(binary->descriptor, bytes, range->size, (off_t)file_offset) !=
	    (ssize_t)range->size)
		return false;
	for (size_t offset = 0; offset < range->size;) {
		struct machine_instruction instruction = { range->start + offset };

		if (!binary->architecture->decode(bytes + offset, range->size - offset, &state,
						  &instruction))
			return false;
		APPEND(*code, instruction);
		offset += instruction.length;
	}
	return true;
}

static void add_relocations(struct binary *binary, Elf *elf, const struct elf_section *section)
{
	Elf_Scn *table = elf_getscn(elf, section->header.sh_link);
	Elf_Data *symbols = elf_getdata(table, nullptr);
	GElf_Shdr table_header = {}, got = {}, plt_got = {};
	GElf_Rela entry;

	gelf_getshdr(table, &table_header);
	if (!elf_find_section_header(elf, ".got", &got))
		got.sh_size = 0;
	if (!elf_find_section_header(elf, ".got.plt", &plt_got))
		plt_got.sh_size = 0;
	for (int i = 0; gelf_getrela(section->data, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		GElf_Sym symbol = {};

		gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol);

		bool is_ifunc = type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE ||
				GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
		bool is_imported = GELF_R_SYM(entry.r_info) && symbol.st_shndx == SHN_UNDEF;
		uint64_t value = is_imported ? 0 : symbol.st_value + (uint64_t)entry.r_addend;
		APPEND(binary->relocations,
		       (struct relocation){
			       entry.r_offset, is_ifunc ? 0 : value,
			       elf_strptr(elf, table_header.sh_link, symbol.st_name) ?: "",
			       is_ifunc ? value : 0,
			       entry.r_offset - got.sh_addr < got.sh_size ||
				       entry.r_offset - plt_got.sh_addr < plt_got.sh_size });
	}
}

static int compare_relocations(const void *left, const void *right)
{
	const struct relocation *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

const struct relocation *binary_find_relocation(struct binary *binary, uint64_t address)
{
	Elf *elf = elf_file_get_handle(binary->file);

	if (!binary->has_relocations) {
		for (struct elf_section section = {}; elf_next_section(elf, SHT_RELA, &section);) {
			if (section.header.sh_flags & SHF_ALLOC)
				add_relocations(binary, elf, &section);
		}
		SORT(binary->relocations, compare_relocations);
		binary->has_relocations = true;
	}

	size_t index = PARTITION_POINT(binary->relocations, item, item->address < address);
	return index < binary->relocations.count &&
			       binary->relocations.items[index].address == address
		       ? &binary->relocations.items[index]
		       : nullptr;
}

uint64_t binary_find_plt_pointer(const struct binary *binary, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	AUTO_FREE_ARRAY machine_code code = {};
	GElf_Shdr header;

	for (size_t i = 0; i < countof(names); i++) {
		if (elf_find_section_header(elf_file_get_handle(binary->file), names[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			binary_decode(binary, &(struct code_range){ address, PLT_ENTRY_SIZE_LIMIT },
				      &code);
	}
	FOR_EACH (instruction, code) {
		if (instruction->flow != FLOW_NEXT)
			return instruction->flow == FLOW_INDIRECT_JUMP ? instruction->target : 0;
	}
	return 0;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void address_list_sort_unique(address_list *list)
{
	size_t count = 0;

	SORT(*list, compare_addresses);
	FOR_EACH (address, *list) {
		if (!count || list->items[count - 1] != *address)
			list->items[count++] = *address;
	}
	list->count = count;
}
