#include "declarations.h"

#include <string.h>

#include "diagnostics.h"

/* As HOTPROBE_DECLARE in programs/run.c writes it. */
struct declaration {
	uint64_t key;
	/* The kind, the map's name and the value, each ended by a NUL. */
	char strings[];
};

static const struct {
	const char *kind, *value;
	enum histogram_scale scale;
	enum map_role role;
} properties[] = {
	{ "scale", "linear", SCALE_LINEAR },           { "scale", "log2", SCALE_LOG2 },
	{ "scale", "log2l", SCALE_LOG2_FROM_1 },       { "role", "state", .role = MAP_ROLE_STATE },
	{ "role", "output", .role = MAP_ROLE_OUTPUT },
};

[[nodiscard]] static bool set_property(struct image_map *map, const char *kind, const char *value)
{
	for (size_t i = 0; i < countof(properties); i++) {
		if (strcmp(properties[i].kind, kind) != 0 ||
		    strcmp(properties[i].value, value) != 0)
			continue;
		if (properties[i].scale) {
			map->scale = properties[i].scale;
			map->slot_offset = SLOT_OFFSET_UNKNOWN;
		} else if (map->role != MAP_ROLE_SUM || properties[i].role == MAP_ROLE_STATE) {
			map->role = properties[i].role;
		}
		return true;
	}
	return fail("'%s' is not a %s: use %s", value, kind,
		    strcmp(kind, "scale") == 0 ? "linear, log2 or log2l" : "state or output");
}

[[nodiscard]] static bool add_entry(struct image *image, const struct image_map *map, uint64_t key,
				    const char *target)
{
	const struct image_map *inner = image_find_map(image, target);

	if (map->type != BPF_MAP_TYPE_PROG_ARRAY && !map->inner_name)
		return fail("'%s' is neither a program array nor a map of maps", map->name);
	if (!map->inner_name && !image_find_function(image, target))
		return fail("the program has no function '%s' that is not static", target);
	if (map->inner_name && (!inner || inner->inner_name))
		return fail("'%s' is not a map that '%s' can hold", target, map->name);
	if (map->key_size > sizeof(key))
		return fail("the keys of '%s' are not integers", map->name);
	if (map->type != BPF_MAP_TYPE_HASH_OF_MAPS && key >= map->max_entries)
		return fail("index %lld is outside the %u entries of '%s'", (long long)key,
			    map->max_entries, map->name);
	APPEND(image->entries,
	       (struct image_entry){ (uint32_t)(map - image->maps.items), key, target });
	return true;
}

[[nodiscard]] static bool apply_declaration(struct image *image, const char *bytes)
{
	const char *kind = bytes + offsetof(struct declaration, strings);
	const char *map_name = strchr(kind, '\0') + 1, *value = strchr(map_name, '\0') + 1;
	struct image_map *map = image_find_map(image, map_name);
	uint64_t key;

	memcpy(&key, bytes, sizeof(key));
	if (!map)
		return fail("the program has no map '%s'", map_name);
	return strcmp(kind, "entry") == 0 ? add_entry(image, map, key, value)
					  : set_property(map, kind, value);
}

bool declarations_apply(struct unit *unit, const struct object *object)
{
	for (llvm_value *global = LLVMGetFirstGlobal(unit->ir); global;
	     global = LLVMGetNextGlobal(global)) {
		const struct object_symbol *symbol =
			strcmp(LLVMGetSection(global) ?: "", "hotprobe_declarations") == 0
				? object_find_symbol(object, ir_get_name(global))
				: nullptr;

		if (symbol &&
		    !apply_declaration(&unit->image, symbol->section->data + symbol->offset))
			return fail_at(ir_get_position(global), "%s", error_message());
	}
	return true;
}
