/* Reading a task: its name, its IDs as the caller numbers them, and its state. */
#pragma once

#include "kernel.h"
#include "shared.h"

#ifndef HOTPROBE_NO_KERNEL_TYPES
#define ADDRESS_OF(field) ((const void *)&(field))
#define FETCH(field)                                                              \
	({                                                                        \
		typeof(1 ? (field) : 0) value_;                                   \
		if (sizeof(value_) > sizeof(field))                               \
			value_ = 0;                                               \
		bpf_probe_read_kernel(&value_, sizeof(field), ADDRESS_OF(field)); \
		value_;                                                           \
	})
#else
/*
 * With neither headers nor BTF, a read calls a helper that does not exist. The verifier drops the
 * code that the parameters rule out, so only a run that needs the read is refused.
 */
#pragma clang diagnostic ignored "-Wint-conversion"
struct task_struct;
#define FETCH(field) (((long (*)(void))MISSING_TYPES_HELPER)())
#define ADDRESS_OF(field) ((const void *)FETCH(field))
#endif

/* A task, and whether it is on this CPU: for that one, helpers are cheaper than reads. */
struct task {
	struct task_struct *pointer;
	bool is_current;
};

/*
 * bpf_get_current_task() by another name. libbcc takes any pointer whose expression involves that
 * one's result for a kernel address, a map's value too, and rewrites its uses. FETCH() is explicit.
 */
static u64 (*current_address)(void) = (void *)BPF_FUNC_get_current_task;

#define CURRENT_TASK ((struct task){ (struct task_struct *)current_address(), true })
#define TASK_ARGUMENT(ctx, index) ((struct task){ (struct task_struct *)(ctx)->args[index], false })
/* At sched_switch the outgoing task is still the current one. */
#define PREVIOUS_TASK(ctx) ((struct task){ (struct task_struct *)(ctx)->args[1], true })
#define NEXT_TASK(ctx) TASK_ARGUMENT(ctx, 2)

/* What follows the name's NUL may not be zeroes. */
static void read_comm(struct task task, char *comm)
{
	if (task.is_current)
		bpf_get_current_comm(comm, COMM_SIZE);
	else
		bpf_probe_read_kernel(comm, COMM_SIZE, ADDRESS_OF(task.pointer->comm));
}

/* The top bits of a Fibonacci hash. */
static u32 hash_address(u64 address, u32 bit_count)
{
	return address * 0x9e3779b97f4a7c15 >> (64 - bit_count);
}

/* Its thread's or its process's, as the initial PID namespace numbers them. */
static u32 kernel_id(struct task task, bool of_thread)
{
	if (task.is_current)
		return bpf_get_current_pid_tgid() >> (of_thread ? 0 : 32);
	return of_thread ? FETCH(task.pointer->pid) : FETCH(task.pointer->tgid);
}

static bool is_idle(struct task task)
{
	return kernel_id(task, true) == 0;
}

struct caller_namespace {
	u64 address;
	u32 level;
};

BPF_ARRAY(caller_namespace, struct caller_namespace, 1);
/* A task can lose its struct pid before its last switch. */
BPF_TABLE("lru_hash", u64, struct ids, exiting_ids, 1);

/* Run once, as the command itself. */
int learn_namespace(struct bpf_raw_tracepoint_args *ctx)
{
	int zero = 0;
	struct pid *pid = FETCH(CURRENT_TASK.pointer->thread_pid);
	struct caller_namespace found = { .level = FETCH(pid->level) };

	found.address = (u64)FETCH(pid->numbers[found.level].ns);
	caller_namespace.update(&zero, &found);
	return 0;
}

static u32 visible_id(struct task task, bool of_thread)
{
	u32 id = kernel_id(task, of_thread);

	if (!IN_PID_NAMESPACE || id == 0)
		return id;

	struct task_struct *owner = of_thread ? task.pointer : FETCH(task.pointer->group_leader);
	struct pid *pid = FETCH(owner->thread_pid);
	if (!pid) {
		u64 address = (u64)task.pointer;
		struct ids *remembered = exiting_ids.lookup(&address);

		return !remembered ? id | ID_HIDDEN : of_thread ? remembered->tid : remembered->pid;
	}

	int zero = 0;
	struct caller_namespace *caller = caller_namespace.lookup(&zero);
	if (caller && FETCH(pid->level) >= caller->level &&
	    (u64)FETCH(pid->numbers[caller->level].ns) == caller->address)
		return FETCH(pid->numbers[caller->level].nr);
	return id | ID_HIDDEN;
}

static void read_ids(struct task task, struct ids *ids)
{
	if (IN_PID_NAMESPACE) {
		*ids = (struct ids){ .tid = visible_id(task, true),
				     .pid = visible_id(task, false) };
	} else if (task.is_current) {
		u64 both = bpf_get_current_pid_tgid();

		*ids = (struct ids){ .tid = both, .pid = both >> 32 };
	} else if (ADDRESS_OF(task.pointer->tgid) == ADDRESS_OF(task.pointer->pid) + sizeof(u32)) {
		/* They are adjacent, unless the layout is randomised. */
		bpf_probe_read_kernel(ids, sizeof(*ids), ADDRESS_OF(task.pointer->pid));
	} else {
		bpf_probe_read_kernel(&ids->tid, sizeof(ids->tid), ADDRESS_OF(task.pointer->pid));
		bpf_probe_read_kernel(&ids->pid, sizeof(ids->pid), ADDRESS_OF(task.pointer->tgid));
	}
}

/* On sched_process_exit. */
int remember_ids(struct bpf_raw_tracepoint_args *ctx)
{
	u64 key = ctx->args[0];
	struct ids ids;

	read_ids(CURRENT_TASK, &ids);
	exiting_ids.update(&key, &ids);
	return 0;
}

/* 0 if the task is runnable. hotprobe defines the macro if the kernel has the older name. */
static u32 read_state(struct task task)
{
#ifdef LACKS_task_struct___state
	return FETCH(task.pointer->state);
#else
	return FETCH(task.pointer->__state);
#endif
}

/*
 * At sched_switch. A task that was preempted is runnable whatever its state says. The fourth
 * argument saves a read, but before Linux 6.16 it shows a sleep even where a signal has called it
 * off.
 */
static u32 previous_state(struct bpf_raw_tracepoint_args *ctx)
{
#if LINUX_VERSION_CODE >= (6 << 16 | 16 << 8)
	return (bool)ctx->args[0] ? 0 : ctx->args[3];
#else
	return (bool)ctx->args[0] ? 0 : read_state(PREVIOUS_TASK(ctx));
#endif
}
