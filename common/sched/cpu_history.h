/*
 * The recent on-CPU intervals of one CPU. A switch costs one append however many threads wait, and
 * ranking the tasks that ran during a wait takes logarithmic time in the number of its intervals.
 */
#pragma once

#include "sched/ranking.h"

struct on_cpu_interval {
	uint64_t start_ns, end_ns;
	struct task_info task;
};

/* All zeroes is empty. */
struct cpu_history {
	ARRAY_OF(struct on_cpu_interval) intervals;
	/* Of aligned blocks of intervals, as an implicit binary tree. Computed on first use. */
	ARRAY_OF(struct ranking) block_rankings;
};

/* The interval must not start before the last one's end. */
void cpu_history_append(struct cpu_history *history, const struct on_cpu_interval *interval);
/* Adds each task's on-CPU time between `start_ns` and `end_ns` to `ranking`. */
void cpu_history_rank_tasks(struct cpu_history *history, uint64_t start_ns, uint64_t end_ns,
			    struct ranking *ranking);
void cpu_history_remove_oldest(struct cpu_history *history, size_t interval_count);
void cpu_history_release(struct cpu_history *history);
