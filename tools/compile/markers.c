#include "markers.h"

#include <string.h>

#include "base/text.h"
#include "compile/print_format.h"

#include "diagnostics.h"
#include "events.h"
#include "maps.h"
#include "roles.h"
#include "scales.h"

typedef bool query_handler(struct unit *unit, llvm_value *query, uint64_t *answer);

/* NULL unless the pointer is to a constant string. */
static const char *get_string(const struct unit *unit, llvm_value *pointer)
{
	struct ir_address address = ir_split_address(unit->ir, pointer);
	llvm_value *initializer =
		LLVMIsAGlobalVariable(address.base) && LLVMIsGlobalConstant(address.base)
			? LLVMGetInitializer(address.base)
			: nullptr;
	size_t size;

	if (!initializer || address.offset)
		return nullptr;
	if (!LLVMIsAConstantDataSequential(initializer))
		return LLVMIsNull(initializer) ? "" : nullptr;

	const char *bytes = LLVMGetAsString(initializer, &size);
	return memchr(bytes, '\0', size) ? bytes : nullptr;
}

/* hotprobe_query_format(format, value_count): the format's index, above the argument kinds. */
[[nodiscard]] static bool answer_format(struct unit *unit, llvm_value *query, uint64_t *answer)
{
	const char *format = get_string(unit, LLVMGetOperand(query, 0));
	int64_t value_count;
	size_t expected_count;
	unsigned kinds;

	if (!format || !ir_get_constant(LLVMGetOperand(query, 1), &value_count))
		return fail("the format of bpf_trace_printk must be a constant string");
	if (!print_format_check(format, &expected_count, &kinds))
		return false;
	if (value_count < (int64_t)expected_count || value_count > PRINT_ARGUMENTS)
		return fail("this format of bpf_trace_printk takes %zu values, not %d",
			    expected_count, (int)value_count);
	*answer = (uint64_t)unit->image.formats.count << 32 | kinds;
	APPEND(unit->image.formats, must(strdup(format)));
	return true;
}

/* hotprobe_query_lru(map, ...): 1 + the index of an LRU map, or 0 for any other. */
[[nodiscard]] static bool answer_lru(struct unit *unit, llvm_value *query, uint64_t *answer)
{
	int64_t index = maps_get_index(unit, LLVMGetOperand(query, 0));

	*answer =
		index >= 0 && map_is_lru(&unit->image.maps.items[index]) ? (uint64_t)index + 1 : 0;
	return true;
}

/* hotprobe_query_load(base->bit_field): the size of that load, above its offset. */
[[nodiscard]] static bool answer_load(struct unit *unit, llvm_value *query, uint64_t *answer)
{
	llvm_value *value = LLVMGetOperand(query, 0);

	while (LLVMIsAInstruction(value) && ir_get_opcode(value) != OPCODE_LOAD &&
	       LLVMGetNumOperands(value))
		value = LLVMGetOperand(value, 0);

	struct ir_address address = ir_get_opcode(value) == OPCODE_LOAD
					    ? ir_split_address(unit->ir, LLVMGetOperand(value, 0))
					    : (struct ir_address){ value };
	*answer = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(unit->ir), LLVMTypeOf(value)) << 32 |
		  (uint32_t)address.offset;
	return strcmp(ir_get_callee_name(address.base), "hotprobe_mark_base") == 0 ||
	       fail("HOTPROBE_READ_BITFIELD takes a pointer and a bit-field of its own struct");
}

[[nodiscard]] static bool answer_queries(struct unit *unit, const char *name,
					 query_handler *handler)
{
	AUTO_FREE_ARRAY ir_values queries = ir_get_calls(unit->ir, name);

	FOR_EACH (query, queries) {
		uint64_t answer;

		if (!handler(unit, *query, &answer))
			return fail_at(ir_get_position(*query), "%s", error_message());
		ir_replace(*query, LLVMConstInt(LLVMTypeOf(*query), answer, false));
	}
	return true;
}

static unsigned get_attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static void force_inlining(const struct unit *unit, llvm_value *function)
{
	LLVMRemoveEnumAttributeAtIndex(function, LLVM_FUNCTION_INDEX,
				       get_attribute_kind("noinline"));
	LLVMAddAttributeAtIndex(function, LLVM_FUNCTION_INDEX,
				LLVMCreateEnumAttribute(LLVMGetModuleContext(unit->ir),
							get_attribute_kind("alwaysinline"), 0));
}

static void remove_markers(const struct unit *unit)
{
	FOR_EACH_FUNCTION (function, unit->ir) {
		const char *name = ir_get_name(function);

		/* These were kept whole for the analyses. libbcc's passes inline them. */
		if (text_starts_with(name, "hotprobe_late_"))
			force_inlining(unit, function);
		if (!text_starts_with(name, "hotprobe_mark_"))
			continue;

		AUTO_FREE_ARRAY ir_values markers = ir_get_calls(unit->ir, name);
		FOR_EACH (marker, markers)
			ir_replace(*marker, LLVMGetOperand(*marker, 0));
	}
}

bool markers_resolve(struct unit *unit)
{
	/* Without the markers of programs/run.c, a proof would be wrong. */
	if (!image_find_map(&unit->image, "hotprobe_losses"))
		return true;
	for (size_t i = 0; i < unit->image.maps.count; i++) {
		struct image_map *map = &unit->image.maps.items[i];

		if (text_starts_with(map->name, "hotprobe_") || !map_is_hash_or_array(map))
			continue;
		map->role = roles_prove(unit, i);
		if (map->scale != SCALE_NONE)
			scales_prove(unit, i);
	}
	events_resolve(unit);
	if (!answer_queries(unit, "hotprobe_query_format", answer_format) ||
	    !answer_queries(unit, "hotprobe_query_lru", answer_lru) ||
	    !answer_queries(unit, "hotprobe_query_load", answer_load))
		return false;
	remove_markers(unit);
	return true;
}
