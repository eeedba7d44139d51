/* What every program shares with the command that loads it. */
#pragma once

#include <linux/types.h>

#include "scheduler.h"

/* Shows that an edited copy has this version of the shared code. */
#define HOTPROBE_INTERFACE_2

/* Values of a parameter that is otherwise one process, thread or CPU. */
#define ANY (-1)
#define LISTED (-2)

/* Why something was not counted: the indexes of the `losses` map. */
enum loss {
	LOSS_TABLE_FULL,
	LOSS_BUFFER_FULL,
	LOSS_CONTEXT_DROPPED,
	LOSS_TASK_UNTRACKED,
	LOSS_UNPAIRED,
	LOSS_THROTTLED,
	LOSS_UNREADABLE,
	LOSS_UNWRITTEN,
	LOSS_SKIPPED,
	LOSS_NOT_COUNTED,
	LOSS_EVICTED,
	LOSS_CAUSES,
};

/* The ID of a task that the caller's PID namespace cannot see is the kernel's, with this bit. */
#define ID_HIDDEN 0x80000000U

struct ids {
	__u32 tid, pid;
};

#define COMM_SIZE 16

/* An ID can be reused, but not with the same start time. For a process, `ids.tid` is 0. */
struct task_identity {
	struct ids ids;
	__u64 start_ns;
};

/* A task can be renamed, and is shown by the name that was read last. */
struct task_name {
	__u64 read_ns;
	char comm[COMM_SIZE];
};

static inline void keep_newer_name(struct task_name *name, const struct task_name *other)
{
	if (other->read_ns > name->read_ns)
		*name = *other;
}

struct task_slot_header {
	__u64 address, claim_count;
};

/* The 64-bit words of a bitmap of every possible ID, up to PID_MAX_LIMIT. */
#define ID_BITMAP_WORDS (4194304 / 64)

/* The bitmaps of `listed_ids`, in order. */
enum id_bitmap {
	LISTED_PROCESSES,
	EXITED_PROCESSES, /* whose IDs no new task has taken */
	LISTED_THREADS,
};

#define CGROUP_DEPTH_LIMIT 32

/* No kernel has a helper of this number, and the verifier's log gives it away. */
#define MISSING_TYPES_HELPER 195896080

#define AGGREGATION_CACHE_SIZE 256

struct buffer_control {
	__u64 generation;
	/* Every probe reads the generation, so what they write is in another cache line. */
	__u64 padding[7];
	__u32 inserted_count, has_woken_reader;
};

struct pid_search {
	__u64 next, found;
};
