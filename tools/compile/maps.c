#include "maps.h"

#include <string.h>

#include <bcc/bcc_common.h>

#include "base/text.h"

#include "diagnostics.h"

/* `kind` is the end of the section's name: TYPE, then "$INNER" or ":PATH" or both. */
[[nodiscard]] static bool describe_map(struct unit *unit, llvm_value *global, const char *kind)
{
	const char *name = must(strdup(ir_get_name(global)));
	size_t id = bpf_table_id(unit->module, name);
	size_t max_entries = bpf_table_max_entries_id(unit->module, id);
	const char *colon = strchr(kind, ':'), *dollar = memchr(kind, '$', strcspn(kind, ":"));

	APPEND(unit->image.maps,
	       (struct image_map){
		       .name = name,
		       .type = (uint32_t)bpf_table_type_id(unit->module, id),
		       .key_size = (uint32_t)bpf_table_key_size_id(unit->module, id),
		       .value_size = (uint32_t)bpf_table_leaf_size_id(unit->module, id),
		       .max_entries = (uint32_t)max_entries,
		       .flags = (uint32_t)bpf_table_flags_id(unit->module, id),
		       .role = text_starts_with(kind, "perf_array") ? MAP_ROLE_PERF_COUNTERS
								    : MAP_ROLE_STATE,
		       .scale = text_starts_with(kind, "histogram") ? SCALE_LINEAR : SCALE_NONE,
		       .slot_offset = SLOT_OFFSET_UNKNOWN,
		       .pin_path = colon ? must(strdup(colon + 1)) : nullptr,
		       .inner_name = dollar ? must(strndup(dollar + 1, strcspn(dollar + 1, ":")))
					    : nullptr,
	       });
	return max_entries <= UINT32_MAX ||
	       fail_at(ir_get_position(global), "the size of the map '%s', %zd, is not in 0 to %u",
		       name, (ssize_t)max_entries, UINT32_MAX);
}

bool maps_describe(struct unit *unit)
{
	for (llvm_value *global = LLVMGetFirstGlobal(unit->ir); global;
	     global = LLVMGetNextGlobal(global)) {
		const char *kind = text_after(LLVMGetSection(global) ?: "", "maps/");

		/* These name a map again, for other programs of the same process. */
		if (!kind || strcmp(kind, "export") == 0 || strcmp(kind, "shared") == 0 ||
		    strcmp(kind, "extern") == 0)
			continue;
		if (!describe_map(unit, global, kind))
			return false;
	}
	FOR_EACH (map, unit->image.maps) {
		const struct image_map *inner =
			map->inner_name ? image_find_map(&unit->image, map->inner_name) : nullptr;

		if (map->inner_name && (!inner || inner->inner_name))
			return fail(
				"the map '%s' needs the template '%s' to be a declared map that "
				"holds no maps",
				map->name, map->inner_name);
	}
	return true;
}

static int64_t get_referenced_index(const struct unit *unit, llvm_value *value)
{
	int64_t kind, placeholder;

	if (strcmp(ir_get_callee_name(value), "llvm.bpf.pseudo") != 0 ||
	    !ir_get_constant(LLVMGetOperand(value, 0), &kind) || kind != BPF_PSEUDO_MAP_FD ||
	    !ir_get_constant(LLVMGetOperand(value, 1), &placeholder) ||
	    (uint64_t)get_map_index(placeholder) >= unit->image.maps.count)
		return -1;
	return get_map_index(placeholder);
}

int64_t maps_get_index(const struct unit *unit, llvm_value *value)
{
	AUTO_FREE_ARRAY ir_values origins = ir_get_origins(value);
	int64_t index = origins.count ? get_referenced_index(unit, origins.items[0]) : -1;

	FOR_EACH (origin, origins) {
		if (get_referenced_index(unit, *origin) != index)
			return -1;
	}
	return index;
}

ir_values maps_get_users(const struct unit *unit, size_t map_index)
{
	AUTO_FREE_ARRAY ir_values calls = ir_get_calls(unit->ir, "llvm.bpf.pseudo"), copies = {};
	ir_values users = {};

	FOR_EACH (call, calls) {
		if (get_referenced_index(unit, *call) == (int64_t)map_index)
			APPEND(copies, *call);
	}
	for (size_t i = 0; i < copies.count; i++) {
		AUTO_FREE_ARRAY ir_values direct_users = ir_get_users(copies.items[i]);

		FOR_EACH (user, direct_users) {
			bool is_copy = ir_is_pointer_cast(*user) ||
				       ir_get_opcode(*user) == OPCODE_PHI ||
				       ir_get_opcode(*user) == OPCODE_SELECT;

			ir_values_add(is_copy ? &copies : &users, *user);
		}
	}
	return users;
}

enum map_operation maps_get_operation(llvm_value *call)
{
	const char *callee = ir_get_callee_name(call);
	int64_t helper = ir_get_helper(call);

	if (helper == BPF_FUNC_map_lookup_elem)
		return MAP_LOOKUP;
	if (strcmp(callee, "hotprobe_late_find_counter") == 0)
		return MAP_FIND_COUNTER;
	if (helper == BPF_FUNC_map_update_elem || strcmp(callee, "hotprobe_late_update") == 0)
		return MAP_UPDATE;
	return helper == BPF_FUNC_map_delete_elem || strcmp(callee, "hotprobe_late_delete") == 0
		       ? MAP_DELETE
		       : MAP_OTHER;
}
