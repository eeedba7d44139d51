/* Merges sorted stacks into the boxes of a flame graph. */
#pragma once

#include "report/folded.h"

/* A graph with more boxes is slow to open, so the narrowest are left out. */
constexpr int FLAME_BOX_LIMIT = 25000;

struct flame_box {
	const char *name;
	size_t name_length;
	size_t depth; /* the root has 0 */
	/* In counts. */
	double start, width, baseline;
	double parent_width;
};

typedef ARRAY_OF(struct flame_box) flame_boxes;

/* Each box comes before its children, and the root first. `narrowest` is a share of the total. */
flame_boxes flame_layout(const struct folded *folded, double narrowest);
