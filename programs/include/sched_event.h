/* A scheduler event, as a BPF program writes it and common/sched reads it. */
#pragma once

#include "shared.h"

struct task_info {
	/* Unique among live tasks. BPF programs use the address of the task_struct. */
	__u64 key;
	struct ids ids;
	char comm[COMM_SIZE];
};

enum sched_event_kind {
	EVENT_BIRTH,      /* `other` made the new task `subject` runnable on `other_cpu` */
	EVENT_WAKING,     /* `other` woke `subject`, which was on `other_cpu` */
	EVENT_MIGRATE,    /* `subject` migrated from `cpu`, where `other` runs, to `other_cpu` */
	EVENT_SWITCH,     /* `cpu` switched from `subject` to `other` */
	EVENT_POLL,       /* `subject` was running on `cpu` when user space polled it */
	EVENT_THROTTLE,   /* the cgroup run queue `subject.key` has used up its quota */
	EVENT_UNTHROTTLE, /* it has quota again */
	EVENT_GROUPS,     /* a list of the cgroup run queues that contain `subject` follows */
};

enum sched_event_flag {
	SUBJECT_TRACED = 1 << 0,
	OTHER_TRACED = 1 << 1,
	/* The task table is full, so `subject` is traced only while it matches the filters. */
	SUBJECT_UNTRACKED = 1 << 2,
	/* `other` was only interrupted, and is not the waker. */
	WOKEN_BY_INTERRUPT = 1 << 3,
	/* The result of sched_switch_cpu(), for a switch or a poll. */
	SWITCH_IN_MISSED = 1 << 4,
};

struct sched_event {
	__u64 time_ns;
	__u16 cpu, other_cpu;
	/* Of `subject`: before a wake-up, or after a switch, with its exit state. */
	__u16 state;
	__u8 kind, flags;
	struct task_info subject, other;
};
