/* What cpudist's program shares with the command. */
#pragma once

#include "include/bins.h"
#include "include/shared.h"

#define USE_TASK_SLOTS 1
#define USE_AGGREGATION_CACHE 1

enum measure {
	MEASURE_ON_CPU,
	MEASURE_OFF_CPU,
	MEASURE_RUN_QUEUE,
};

enum split {
	SPLIT_NONE,
	SPLIT_PROCESS,
	SPLIT_THREAD,
};

/* Why the task left its CPU. */
enum reason {
	REASON_BLOCKED,
	REASON_PREEMPTED,
	REASON_COUNT,
};

#define DECADE_COUNT 8
#define BUCKET_LIMIT 64

/* The bucket that is printed: a decade from 1 us up, or a power of two of the unit. */
static inline __u32 bucket_of(__u64 ns, __u64 log2_unit_ns)
{
	__u32 decade = 0;

	if (log2_unit_ns)
		return floor_log2(ns / log2_unit_ns);
	for (__u64 limit = 1000; limit <= 1000000000; limit *= 10)
		decade += (__u32)((limit - 1 - ns) >> 63);
	return decade;
}

/*
 * Buckets are exact and percentiles need fine bins. Both numbers only grow with the duration, so
 * their sum tells both, and one counter serves the two.
 */
#define SLOT_COUNT (BIN_COUNT + BUCKET_LIMIT)

static inline __u32 slot_of(__u64 ns, __u64 log2_unit_ns)
{
	/* The cost matters for short intervals, for which the compiler can drop half the steps. */
	if (ns <= 0xffff)
		return bin_of((__u16)ns) + bucket_of((__u16)ns, log2_unit_ns);
	return bin_of(ns) + bucket_of(ns, log2_unit_ns);
}

/* A CPU's intervals of one reason, since the last report. */
struct cpu_histogram {
	__u64 total_ns, max_ns;
	__u64 counts[SLOT_COUNT];
};

/* Whose histogram an interval goes to. It is all zeroes unless the report is split by task. */
struct owner {
	struct task_identity identity;
	struct task_name name;
};

/* For the measures that follow a task while it is off the CPU. */
struct task_entry {
	struct sched_state sched;
	struct owner owner;
	__u32 tid;
	__u16 reason;
	__u8 is_exiting, is_dead;
};

struct cpu_state {
	struct sched_cpu sched;
	__u64 switched_ns; /* 0 until a switch: an interval under way has no length */
	__u64 idle_task;   /* 0 until it has run */
	__u64 has_entry;   /* whether the running task had one at its switch-in */
	/* What was running when the command last asked, at `polled_ns`. */
	__u64 polled_ns, polled_task;
	__u64 running_since_ns;
	__u64 is_running_traced;
	struct owner running;
};

struct aggregation_key {
	struct task_identity identity;
	__u16 reason, slot;
	__u32 cpu;
};

struct aggregation_value {
	__u64 count, total_ns, max_ns;
	struct task_name name;
};
