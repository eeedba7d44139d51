/* The program's maps, and their uses in its IR. */
#pragma once

#include "unit.h"

/* Adds each declared map to the image, in order. */
[[nodiscard]] bool maps_describe(struct unit *unit);

/* The index of the map that `value` refers to, or -1 if it is not one known map. */
int64_t maps_get_index(const struct unit *unit, llvm_value *value);
/* All that uses a reference to the map, other than to copy the reference. The caller frees it. */
ir_values maps_get_users(const struct unit *unit, size_t map_index);

/* In each of these calls the map is argument 0, the key 1, the value 2 and the flags 3. */
enum map_operation {
	MAP_OTHER,
	MAP_LOOKUP,
	MAP_FIND_COUNTER, /* a lookup that inserts a missing key */
	MAP_UPDATE,
	MAP_DELETE,
};

enum map_operation maps_get_operation(llvm_value *call);
