#include "types.h"

#include <string.h>

#include "base/text.h"

#include "events.h"

/* Operands of LLVM's DICompileUnit, DICompositeType and DIEnumerator. */
constexpr unsigned UNIT_ENUMS_OPERAND = 4;
constexpr unsigned TYPE_ELEMENTS_OPERAND = 4;
constexpr unsigned ENUMERATOR_NAME_OPERAND = 0;

static bool has_enumerators(llvm_value *elements, const struct btf *btf,
			    const struct btf_type *type)
{
	if (!elements || LLVMGetNumOperands(elements) != btf_vlen(type))
		return false;
	for (unsigned i = 0; i < btf_vlen(type); i++) {
		const char *name = LLVMGetMDString(
			LLVMGetOperand(LLVMGetOperand(elements, i), ENUMERATOR_NAME_OPERAND),
			&(unsigned){});

		if (strcmp(name ?: "", btf__name_by_offset(btf, btf_enum(type)[i].name_off)) != 0)
			return false;
	}
	return true;
}

/* The list of DIEnumerator nodes for the enum, or NULL. */
static llvm_value *find_enumerators(const struct unit *unit, const struct btf *btf,
				    const struct btf_type *type)
{
	llvm_value *compile_unit;

	if (LLVMGetNamedMetadataNumOperands(unit->ir, "llvm.dbg.cu") != 1)
		return nullptr;
	LLVMGetNamedMetadataOperands(unit->ir, "llvm.dbg.cu", &compile_unit);

	llvm_value *enums = LLVMGetOperand(compile_unit, UNIT_ENUMS_OPERAND);
	for (int i = 0; enums && i < LLVMGetNumOperands(enums); i++) {
		llvm_value *elements =
			LLVMGetOperand(LLVMGetOperand(enums, (unsigned)i), TYPE_ELEMENTS_OPERAND);

		if (has_enumerators(elements, btf, type))
			return elements;
	}
	return nullptr;
}

/* LLVM's C interface gives the value only in the node's text form. */
static uint64_t read_enumerator(llvm_value *enumerator, bool *is_signed)
{
	AUTO_FREE char *text = LLVMPrintValueToString(enumerator);
	const char *value = text_after(strstr(text, " value: ") ?: "", " value: ") ?: "0";

	*is_signed |= *value == '-';
	return strtoull(value, nullptr, 10);
}

static bool is_ambiguous_enum(const struct btf_type *type)
{
	bool has_sign_bit = false;

	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
		has_sign_bit |= btf_enum(type)[i].val < 0;
	return has_sign_bit || (btf_is_enum(type) && type->size == sizeof(uint64_t));
}

[[nodiscard]] static bool copy_enum(struct btf *copy, const struct btf *source,
				    const struct btf_type *type, llvm_value *enumerators)
{
	AUTO_FREE uint64_t *values = allocate_zeroed(btf_vlen(type), sizeof(*values));
	bool is_signed = false;

	for (unsigned i = 0; i < btf_vlen(type); i++)
		values[i] = read_enumerator(LLVMGetOperand(enumerators, i), &is_signed);

	bool is_copied = btf__add_enum64(copy, btf__name_by_offset(source, type->name_off),
					 type->size, is_signed) > 0;
	for (unsigned i = 0; is_copied && i < btf_vlen(type); i++)
		is_copied = btf__add_enum64_value(
				    copy, btf__name_by_offset(source, btf_enum(type)[i].name_off),
				    values[i]) == 0;
	return is_copied;
}

struct btf *types_copy(const struct unit *unit, const struct btf *source)
{
	struct btf *copy = must(btf__new_empty());

	for (uint32_t id = 1; id < btf__type_cnt(source); id++) {
		const struct btf_type *type = btf__type_by_id(source, id);
		llvm_value *enumerators =
			is_ambiguous_enum(type) ? find_enumerators(unit, source, type) : nullptr;

		if (enumerators ? !copy_enum(copy, source, type, enumerators)
				: btf__add_type(copy, source, type) < 0) {
			error_set_errno("cannot copy type %u of the program's BTF", id);
			btf__free(copy);
			return nullptr;
		}
	}
	return copy;
}

void types_describe_variables(struct unit *unit, const struct object *object)
{
	struct image *image = &unit->image;

	for (uint32_t id = 1; id < btf__type_cnt(object->btf); id++) {
		const struct btf_type *type = btf__type_by_id(object->btf, id);
		const char *name = btf__name_by_offset(object->btf, type->name_off);
		const struct object_symbol *symbol =
			btf_is_var(type) ? object_find_symbol(object, name) : nullptr;
		const char *event_index = text_after(name, EVENT_VARIABLE_PREFIX);

		if (!symbol)
			continue;

		const struct image_map *map = image_find_map(image, symbol->section->name);
		if (event_index)
			image->events.items[strtoul(event_index, nullptr, 10)].type_id = type->type;
		else if (map && symbol->section->is_writable && *map->name == '.')
			APPEND(image->variables,
			       (struct image_variable){ name, (uint32_t)(map - image->maps.items),
							(uint32_t)symbol->offset, type->type });
	}
}
