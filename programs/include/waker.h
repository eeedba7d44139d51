/*
 * Classifies a wake-up. In an interrupt the current task is not the waker, and BPF cannot ask
 * whether it runs in one. But interrupts have their own stack, except those that x86 takes in user
 * mode.
 */
#pragma once

#include "task.h"

/* KASAN doubles the minimum, and on arm64 a stack is at least a page. */
#define MIN_TASK_STACK_SIZE (16 << 10)
#define MAX_TASK_STACK_SIZE (64 << 10)

/* Bits. With WAKER_NEEDS_STACK, the other bit stands only if the stack trace shows nothing else. */
enum waker_context {
	WAKER_IS_TASK = 0,
	WAKER_IS_INTERRUPT = 1 << 0,
	WAKER_NEEDS_STACK = 1 << 1,
};

/* Whether the user registers that end at `top` were saved by an x86-64 system call. */
static bool shows_system_call(u64 top)
{
	struct {
		s64 call_number;
		u64 ip;
		u16 code_segment;
	} saved;

	bpf_probe_read_kernel(&saved, sizeof(saved), (void *)(top - 6 * sizeof(u64)));
	return saved.code_segment == 0x33 && saved.call_number >= 0;
}

static u8 get_waker_context(struct bpf_raw_tracepoint_args *ctx, struct task waker)
{
	/* `ctx` is on the stack in use. The verifier lets it be compared, but not subtracted. */
	u64 stack = (u64)FETCH(waker.pointer->stack), stack_pointer = (u64)ctx;
	u64 top = stack + MIN_TASK_STACK_SIZE;

	if (is_idle(waker))
		return WAKER_IS_INTERRUPT;
	/* A task that sends over loopback runs the receiving softirq itself, on the IRQ stack. */
	if (stack_pointer < stack || stack_pointer >= stack + MAX_TASK_STACK_SIZE)
		return WAKER_IS_INTERRUPT | WAKER_NEEDS_STACK;
	if (PAGE_SIZE > MIN_TASK_STACK_SIZE)
		top = (stack | (PAGE_SIZE - 1)) + 1;
	if (stack_pointer >= top)
		return WAKER_NEEDS_STACK;
#ifdef __x86_64__
	/* A kernel that is built for FRED leaves 16 bytes above the registers. */
	if (!shows_system_call(top) && !shows_system_call(top - 16) && FETCH(waker.pointer->mm))
		return WAKER_NEEDS_STACK;
#endif
	return WAKER_IS_TASK;
}

/*
 * False exactly at sched_wakeup_new, since only a task that has run can prepare to sleep. The state
 * alone does not tell: a task can make itself runnable while it is being woken. A second program
 * for that tracepoint would slow the start.
 */
static bool has_ever_run(struct task task)
{
	/* A switch-out is counted before it clears `on_cpu`. */
	return FETCH(task.pointer->on_cpu) || FETCH(task.pointer->nvcsw) ||
	       FETCH(task.pointer->nivcsw);
}
