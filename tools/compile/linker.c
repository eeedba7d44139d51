#include "linker.h"

#include <string.h>

#include "diagnostics.h"

constexpr size_t INSTRUCTION_SIZE = sizeof(struct bpf_insn);

struct placement {
	const struct object_symbol *function;
	size_t start; /* the index of its first instruction */
};

struct linker {
	struct image *image;
	const struct object *object;
	struct btf *types;
	ARRAY_OF(struct bpf_insn) code;
	ARRAY_OF(struct image_line) lines;
	ARRAY_OF(struct placement) placements;
};

static struct position get_line_position(const struct linker *linker,
					 const struct bpf_line_info *line)
{
	return positions_translate(btf__str_by_offset(linker->object->btf, line->file_name_off),
				   BPF_LINE_INFO_LINE_NUM(line->line_col),
				   BPF_LINE_INFO_LINE_COL(line->line_col));
}

static struct position get_position(const struct linker *linker,
				    const struct object_section *section, size_t offset)
{
	struct position position = {};

	FOR_EACH (line, section->lines) {
		if (line->insn_off <= offset && BPF_LINE_INFO_LINE_NUM(line->line_col))
			position = get_line_position(linker, line);
	}
	return position;
}

/* Appends the function unless it is there already, and returns its start. */
static size_t place_function(struct linker *linker, const struct object_symbol *function)
{
	size_t start = linker->code.count;

	FOR_EACH (placement, linker->placements) {
		if (placement->function == function)
			return placement->start;
	}
	APPEND(linker->placements, (struct placement){ function, start });
	memcpy(EXTEND(linker->code, function->size / INSTRUCTION_SIZE),
	       function->section->data + function->offset, function->size);
	FOR_EACH (line, function->section->lines) {
		size_t offset = line->insn_off - function->offset;
		struct position position = offset < function->size ? get_line_position(linker, line)
								   : (struct position){};

		if (position.text)
			APPEND(linker->lines,
			       (struct image_line){
				       (uint32_t)(start + offset / INSTRUCTION_SIZE),
				       (uint32_t)btf__add_str(linker->types, position.file),
				       position.line, position.column });
	}
	return start;
}

static int32_t get_data_map(struct linker *linker, const struct object_section *section)
{
	const struct image_map *map =
		image_find_map(linker->image, section->name)
			?: APPEND(linker->image->maps,
				  (struct image_map){ section->name, BPF_MAP_TYPE_ARRAY,
						      sizeof(uint32_t), (uint32_t)section->size, 1,
						      section->is_writable ? 0 : BPF_F_RDONLY_PROG,
						      MAP_ROLE_DATA, .data = section->data });

	return (int32_t)(map - linker->image->maps.items);
}

[[nodiscard]] static bool link_data(struct linker *linker, struct bpf_insn *load,
				    const struct object_section *section, size_t offset)
{
	const struct object_symbol *variable =
		object_find_symbol_at(linker->object, section, offset);

	FOR_EACH (relocation, section->relocations) {
		if (!variable || relocation->offset - variable->offset < variable->size)
			return fail("the initializer of '%s' has an address, which BPF cannot "
				    "relocate: store the data itself, as in `char names[][16]`",
				    variable ? variable->name : section->name);
	}
	load[0].src_reg = BPF_PSEUDO_MAP_VALUE;
	load[0].imm = get_data_map(linker, section);
	load[1].imm = (int32_t)offset;
	return true;
}

[[nodiscard]] static bool link_subprogram(struct linker *linker, size_t index,
					  const struct object_section *section, size_t offset)
{
	const struct object_symbol *callee = object_find_symbol_at(linker->object, section, offset);

	if (!callee || callee->offset != offset)
		return fail("cannot find the function at offset %zu of %s", offset, section->name);

	size_t start = place_function(linker, callee);
	struct bpf_insn *reference = &linker->code.items[index];
	reference->src_reg =
		instruction_is_wide_load(reference) ? BPF_PSEUDO_FUNC : BPF_PSEUDO_CALL;
	reference->imm = (int32_t)(start - index - 1);
	return true;
}

/* `offset` is that of the instruction in `section`. Addends are in the instructions. */
[[nodiscard]] static bool link_instruction(struct linker *linker, size_t index,
					   const struct object_section *section, size_t offset)
{
	struct bpf_insn *instruction = &linker->code.items[index];
	bool is_load = instruction_is_wide_load(instruction);
	size_t addend = is_load ? (size_t)instruction->imm
				: ((size_t)instruction->imm + 1) * INSTRUCTION_SIZE;

	if (is_load && instruction->src_reg == BPF_PSEUDO_MAP_FD) {
		instruction->imm = (int32_t)get_map_index(instruction->imm);
		return (size_t)instruction->imm < linker->image->maps.count ||
		       fail("this uses a map that the program does not declare");
	}
	if (!is_load && !instruction_refers_to_subprogram(instruction))
		return true;
	FOR_EACH (relocation, section->relocations) {
		const struct object_symbol *symbol = relocation->symbol;

		if (relocation->offset != offset)
			continue;
		if (!symbol->section)
			return fail("this needs '%s', which is not defined", symbol->name);
		return symbol->section->is_code ? link_subprogram(linker, index, symbol->section,
								  symbol->offset + addend)
						: link_data(linker, instruction, symbol->section,
							    symbol->offset + addend);
	}
	return is_load || link_subprogram(linker, index, section, offset + addend);
}

bool linker_add_function(struct unit *unit, const struct object *object,
			 const struct object_symbol *function, struct btf *types)
{
	struct linker linker = { &unit->image, object, types };
	bool is_linked = true;

	place_function(&linker, function);
	for (size_t i = 0; is_linked && i < linker.placements.count; i++) {
		struct placement placement = linker.placements.items[i];
		const struct object_symbol *symbol = placement.function;

		for (size_t offset = 0; is_linked && offset < symbol->size;
		     offset += INSTRUCTION_SIZE)
			is_linked = link_instruction(&linker,
						     placement.start + offset / INSTRUCTION_SIZE,
						     symbol->section, symbol->offset + offset) ||
				    fail_at(get_position(&linker, symbol->section,
							 symbol->offset + offset),
					    "%s", error_message());
	}
	free(linker.placements.items);
	APPEND(unit->image.functions,
	       (struct image_function){ function->name, linker.code.items, linker.code.count,
					linker.lines.items, linker.lines.count });
	return is_linked;
}
