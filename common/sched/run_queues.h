/* The waiters of each CPU. Attributes their waits to the tasks that ran, or to a quota. */
#pragma once

#include "sched/thread.h"

struct run_queues;

struct run_queues *run_queues_new(uint64_t start_ns);
void run_queues_free(struct run_queues *queues);

/* These use the thread's `cpu`, and advance its `attributed_until_ns`. */
void run_queues_add_waiter(struct run_queues *queues, struct thread *thread);
void run_queues_remove_waiter(struct run_queues *queues, struct thread *thread, uint64_t end_ns);

/* `task` has been on the CPU since the last call for it. NULL attributes that time to no task. */
void run_queues_end_interval(struct run_queues *queues, int cpu, const struct task_info *task,
			     uint64_t time_ns);
/* Events were lost, so the tasks that are seen next may not have run before `time_ns`. */
void run_queues_add_gap(struct run_queues *queues, uint64_t time_ns);

void run_queues_set_throttled(struct run_queues *queues, uint64_t group_key, bool is_throttled,
			      uint64_t time_ns);
