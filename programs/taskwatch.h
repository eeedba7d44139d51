/* What taskwatch's BPF program shares with the command. */
#pragma once

#include "include/sched_event.h"

/* Running totals, so that each record tells whether any were dropped just before it. */
struct drop_counts {
	__u32 events;  /* of traced threads, counted as lines of output */
	__u32 context; /* other tasks' switches, polls and throttling */
} __attribute__((aligned(8)));

struct event_record {
	struct sched_event event;
	struct drop_counts drops;
};

/* The last slot of each stack is filled only if the stack is truncated. */
#define KERNEL_FRAME_SLOTS (32 + 1)
#define USER_FRAME_SLOTS (16 + 1)
#define FRAME_SLOTS (KERNEL_FRAME_SLOTS + USER_FRAME_SLOTS)

/* A switch has its user frames after KERNEL_FRAME_SLOTS. Other events can use all the slots. */
struct frames_record {
	struct event_record record;
	__s32 kernel_size, user_size; /* in bytes, or a negative errno */
	__u64 frames[FRAME_SLOTS];
};

struct buffer_status {
	struct drop_counts drops;
	__u64 bytes_since_wakeup;
	__u64 has_seen_throttling;
};

/* A cache line each, because other CPUs write to it too. */
struct cpu_state {
	struct sched_cpu sched;
	__u64 runs_traced_task;
	__s64 waiter_count;     /* of traced threads */
	__u64 throttling_group; /* the last argument of throttle_cfs_rq() */
	__u64 padding[4];
};

/* With --comm or --cgroup, each thread that has matched has one. */
struct task_entry {
	__u32 unused;
};
