/* One program on its way from IR to an image. All of it lasts until the helper exits. */
#pragma once

#include "compile/image.h"

#include "ir.h"

struct unit {
	void *module; /* libbcc's */
	llvm_module *ir;
	struct image image;
};

/* libbcc's code refers to the maps as -1, -2 and so on, in the order of their declarations. */
static inline int64_t get_map_index(int64_t placeholder)
{
	return -1 - placeholder;
}
