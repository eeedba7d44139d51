#pragma once

#include "object.h"
#include "unit.h"

/*
 * Adds the function to the image, followed by the subprograms that it uses. Each data section that
 * it refers to becomes an array map of one value. File names are added to the strings of `types`.
 */
[[nodiscard]] bool linker_add_function(struct unit *unit, const struct object *object,
				       const struct object_symbol *function, struct btf *types);
