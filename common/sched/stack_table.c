#include "sched/stack_table.h"

constexpr int STACK_LIMIT = 16384;

struct blocked_stack *stack_table_add(struct stack_table *table, strings frames)
{
	uint64_t key = 0;

	FOR_EACH (frame, frames)
		key = XXH3_64bits_withSeed(*frame, strlen(*frame), key);
	if (HASH_COUNT(table->stacks) >= STACK_LIMIT && !HASHED_FIND(table->stacks, &key)) {
		strings_free(&frames);
		strings_add(&frames, "[further stacks]");
		key = UINT64_MAX;
	}

	struct blocked_stack *stack = HASHED_ENSURE(table->stacks, &key);
	strings_free(&stack->frames);
	stack->frames = frames;
	return stack;
}

static int compare_totals_descending(const struct blocked_stack *left,
				     const struct blocked_stack *right)
{
	return COMPARE(right->total_ns, left->total_ns);
}

void stack_table_sort(struct stack_table *table)
{
	HASH_SORT(table->stacks, compare_totals_descending);
}

void stack_table_release(struct stack_table *table)
{
	FOR_EACH_HASHED (stack, table->stacks)
		strings_free(&stack->frames);
	HASHED_FREE(table->stacks);
}
