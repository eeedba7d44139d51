#include "findings.h"

#include <string.h>

static int by_growth(const void *left, const void *right)
{
	const struct folded_stack *a = left, *b = right;

	return COMPARE(b->count - b->baseline, a->count - a->baseline);
}

/* Cuts each stack down to one frame, and lets the sort add up the equal ones. */
static findings rank(const struct folded *folded, bool innermost)
{
	struct folded frames = {};
	findings list = {};

	FOR_EACH (stack, folded->stacks) {
		struct folded_stack *frame = APPEND(frames.stacks, *stack);
		const char *separator = memrchr(stack->frames, FRAME_SEPARATOR, stack->length);

		if (innermost && separator) {
			frame->frames = separator + 1;
			frame->length -= (size_t)(frame->frames - stack->frames);
		} else if (!innermost) {
			frame->length = folded_frame_length(stack, 0);
			frame->baseline = 0;
		}
	}
	folded_sort(&frames);
	SORT(frames.stacks, by_growth);
	FOR_EACH (frame, frames.stacks) {
		if (list.count < FINDING_LIMIT && frame->count > frame->baseline)
			APPEND(list, (struct finding){ must(strndup(frame->frames, frame->length)),
						       frame->count, frame->baseline });
	}
	folded_release(&frames);
	return list;
}

findings findings_of_functions(const struct folded *folded)
{
	return rank(folded, true);
}

findings findings_of_tasks(const struct folded *folded)
{
	return rank(folded, false);
}

void findings_release(findings *list)
{
	FOR_EACH (finding, *list)
		free(finding->name);
	free(list->items);
}
