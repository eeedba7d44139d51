/* Resolves the addresses in records. Symbol lookup is slow, so recent results are cached. */
#pragma once

#include "sched/stack_table.h"
#include "system/stack_names.h"

#include "taskwatch.h"

/* All zeroes is ready for use. */
struct stack_resolver {
	struct stack_names names;
	struct stack_table blocked;
	struct cached_stack {
		uint64_t hash;
		struct blocked_stack *stack;
	} stack_cache[1024];
	struct cached_context {
		uint64_t hash;
		enum stack_context context;
	} context_cache[256];
};

/* The number of valid frames, where a record uses all slots for one list. */
size_t get_frame_count(const struct frames_record *record);

/* For a switch. The frame "[truncated]" stands for the frames that are left out. */
struct blocked_stack *stack_resolver_find_blocked_stack(struct stack_resolver *resolver,
							const struct frames_record *record);
/* For a wake-up. */
bool stack_resolver_is_interrupt(struct stack_resolver *resolver,
				 const struct frames_record *record);
void stack_resolver_release(struct stack_resolver *resolver);
