/* Prints the breakdown of each thread's time. */
#pragma once

#include "report/report.h"
#include "sched/timeline.h"

struct summary {
	thread_list *threads;
	struct stack_table *stacks;
	/* Whether each thread's throttled time was measured. */
	bool measures_throttling;
	/* If not: the growth of the cgroup's own figure, or UNKNOWN. */
	uint64_t cgroup_throttled_ns;
	uint64_t end_ns;
};

/* It sorts the threads, their rankings and the stacks. */
void summary_print(struct report *report, const struct summary *summary);
