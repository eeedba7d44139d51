/* What migcost's program shares with the command. */
#pragma once

#include "include/bins.h"
#include "include/shared.h"

enum kind {
	KIND_FORCED,
	KIND_WAKEUP,
	KIND_BALANCE,
	MOVE_KINDS,
	/* The control: a thread that has migrated before, and that came back to the same CPU. */
	KIND_STAYED = MOVE_KINDS,
};

/* The lists of include/cpu_set.h. */
enum {
	LIST_FROM,
	LIST_TO,
	LIST_COUNT,
};

struct task_entry {
	struct sched_state sched;
	__u64 in_ns, moved_ns; /* of its last switch-in and its last move; 0: not seen */
	__u16 last_cpu, queued_cpu;
	__u16 move_count; /* since it last ran */
	__u8 kind;
	__u8 knows_cpu : 1, has_migrated : 1;
};

struct aggregation_key {
	__u16 from, to, kind, bin;
} __attribute__((aligned(8)));

/* Sums over migrations. A time is not known of every one, so each has its own count. */
struct phases {
	__u64 leave_ns, arrive_ns, split_count;
	__u64 resume_ns, resume_count;
	__u64 in_to_in_ns, in_to_in_count;
};

struct aggregation_value {
	__u64 count, total_ns, max_ns;
	struct phases phases;
};
