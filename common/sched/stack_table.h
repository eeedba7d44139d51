/* The distinct stacks at which threads blocked, and the time that they slept at each. */
#pragma once

#include "base/hash.h"
#include "base/strings.h"

struct blocked_stack {
	uint64_t key;
	strings frames; /* innermost first */
	uint64_t sleep_count, total_ns;
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct stack_table {
	struct blocked_stack *stacks;
};

/* Takes ownership of `frames`. Once the table is full, all new stacks share one entry. */
struct blocked_stack *stack_table_add(struct stack_table *table, strings frames);
/* Largest `total_ns` first. */
void stack_table_sort(struct stack_table *table);
void stack_table_release(struct stack_table *table);
