#pragma once

#include "object.h"
#include "unit.h"

/*
 * Copies the object's BTF with the same type IDs. Before LLVM 15 it has neither the signs of enums
 * nor their upper 32 bits, so those come from the IR's debug information.
 */
[[nodiscard]] struct btf *types_copy(const struct unit *unit, const struct btf *source);

/* Gives the image's events their types, and adds the global variables that the program can write.
 */
void types_describe_variables(struct unit *unit, const struct object *object);
