/* With neither headers nor BTF a task's start time cannot be read, so it is recorded at its fork.
 */
#pragma once

#include "task.h"

#define START_TIME_LIMIT 65536

/* By address, since a new task's ID cannot be read until it is the current one. */
BPF_TABLE("lru_hash", u64, u64, fork_times, START_TIME_LIMIT);
/* By thread ID. */
BPF_TABLE("lru_hash", u32, u64, start_times, START_TIME_LIMIT);

static void register_current_task(void)
{
	u64 address = (u64)CURRENT_TASK.pointer;
	u32 tid = kernel_id(CURRENT_TASK, true);
	u64 *fork_ns = fork_times.lookup(&address);

	if (fork_ns) {
		start_times.update(&tid, fork_ns);
		fork_times.delete(&address);
	}
}

/* Of the current thread or its leader. It is 0 for a task that is older than the trace. */
static u64 find_start_time(u32 tid)
{
	register_current_task();

	u64 *start_ns = start_times.lookup(&tid);
	return start_ns ? *start_ns : 0;
}

/* On task_newtask. */
int record_fork_time(struct bpf_raw_tracepoint_args *ctx)
{
	u64 address = ctx->args[0], now_ns = bpf_ktime_get_ns();

	/* A new thread can need its leader's time before the leader's first event. */
	register_current_task();
	fork_times.update(&address, &now_ns);
	return 0;
}
