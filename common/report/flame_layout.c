#include "report/flame_layout.h"

#include <string.h>

struct open_box {
	struct flame_box box; /* `baseline` is the running total at its start */
	size_t end;           /* of its name, in the stack */
};

struct walk {
	ARRAY_OF(struct open_box) open;
	flame_boxes boxes;
	double position, baseline;
	/* Only what comes before this in importance is kept. */
	struct flame_box cutoff;
};

/* No box comes before its parent, so none is kept without it. */
static int by_importance(const void *left, const void *right)
{
	const struct flame_box *a = left, *b = right;

	return COMPARE(b->width, a->width) ?: COMPARE(a->depth, b->depth);
}

static void thin_out(struct walk *walk)
{
	if (walk->boxes.count <= FLAME_BOX_LIMIT)
		return;
	SORT(walk->boxes, by_importance);
	walk->cutoff = walk->boxes.items[FLAME_BOX_LIMIT];
	while (walk->boxes.count &&
	       by_importance(&walk->boxes.items[walk->boxes.count - 1], &walk->cutoff) >= 0)
		walk->boxes.count--;
}

static void close_boxes(struct walk *walk, size_t depth)
{
	while (walk->open.count > depth) {
		struct flame_box box = walk->open.items[--walk->open.count].box;

		box.width = walk->position - box.start;
		box.baseline = walk->baseline - box.baseline;
		if (by_importance(&box, &walk->cutoff) < 0)
			APPEND(walk->boxes, box);
		if (walk->boxes.count > 2 * FLAME_BOX_LIMIT)
			thin_out(walk);
	}
}

static void open_box(struct walk *walk, const char *name, size_t length, size_t end)
{
	struct flame_box box = { name, length, walk->open.count, .start = walk->position,
				 .baseline = walk->baseline };

	APPEND(walk->open, (struct open_box){ box, end });
}

static void add_stack(struct walk *walk, const struct folded_stack *stack)
{
	size_t depth = 1, offset = 0;

	for (; depth < walk->open.count; depth++) {
		const struct open_box *open = &walk->open.items[depth];

		if (open->end > stack->length ||
		    (open->end < stack->length && stack->frames[open->end] != FRAME_SEPARATOR) ||
		    memcmp(open->box.name, stack->frames + offset, open->box.name_length) != 0)
			break;
		offset = open->end + 1;
	}
	close_boxes(walk, depth);
	while (stack->length && offset <= stack->length) {
		size_t length = folded_frame_length(stack, offset);

		open_box(walk, stack->frames + offset, length, offset + length);
		offset += length + 1;
	}
	walk->position += stack->count;
	walk->baseline += stack->baseline;
}

static int in_drawing_order(const void *left, const void *right)
{
	const struct flame_box *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->depth, b->depth);
}

flame_boxes flame_layout(const struct folded *folded, double narrowest)
{
	struct walk walk = { .cutoff.width = narrowest * folded_total(folded) };

	open_box(&walk, "all", strlen("all"), 0);
	FOR_EACH (stack, folded->stacks)
		add_stack(&walk, stack);
	close_boxes(&walk, 0);
	thin_out(&walk);
	free(walk.open.items);

	AUTO_FREE double *widths = allocate_zeroed(walk.boxes.count + 1, sizeof(*widths));
	SORT(walk.boxes, in_drawing_order);
	FOR_EACH (box, walk.boxes) {
		widths[box->depth] = box->width;
		box->parent_width = widths[box->depth - (box->depth > 0)];
	}
	return walk.boxes;
}
