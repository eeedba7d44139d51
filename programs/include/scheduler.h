/*
 * The scheduler model: what a task's switches and wake-ups say about its time. BPF programs and
 * user space compile the same functions. hotprobe-scheduler(7) has the definitions.
 */
#pragma once

#include <linux/types.h>

/* Bits of a task's state, which BTF does not hold. They are the same since Linux 4.14. */
#define STATE_INTERRUPTIBLE 0x1
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_DEAD 0x80
#define STATE_WAKING 0x200
#define STATE_NO_LOAD 0x400

enum phase {
	PHASE_UNKNOWN, /* no switch of the task has been seen */
	PHASE_RUNNING,
	PHASE_WAITING,
	PHASE_SLEEPING,
	PHASE_COUNT,
};

/* Values of a start time that are not times. */
#define BEFORE_TRACE 0
#define EVENT_MISSED 1

/*
 * All zeroes is a task of which nothing has been seen. A task's wake-up and its switch-out can be
 * handled at once on two CPUs, so a wake-up writes only `woken_ns`.
 */
struct sched_state {
	__u64 switched_ns;
	__u64 woken_ns;     /* of a wake-up that has not ended a sleep yet, or 0 */
	__u32 switch_phase; /* the enum phase that the last switch began */
	__u32 unused;
};

/* On sched_waking and sched_wakeup_new. */
static inline void sched_wake(struct sched_state *state, __u64 now_ns)
{
	state->woken_ns = now_ns;
}

/* `kernel_state` is 0 for a task that is runnable, which includes any that was preempted. */
static inline void sched_switch_out(struct sched_state *state, __u32 kernel_state, __u64 now_ns)
{
	/* Another CPU has begun to wake it, and has overwritten the state that it slept in. */
	if (kernel_state == STATE_WAKING)
		state->woken_ns = 0;
	state->switched_ns = now_ns;
	state->switch_phase =
		kernel_state == 0 || kernel_state == STATE_WAKING ? PHASE_WAITING : PHASE_SLEEPING;
}

/*
 * When the wait began that a switch-in is about to end. A wake-up can come just before the
 * switch-out, and then the wait starts at the switch-out.
 */
static inline __u64 sched_get_wait_start(const struct sched_state *state)
{
	if (state->switch_phase == PHASE_UNKNOWN)
		return state->woken_ns ? state->woken_ns : BEFORE_TRACE;
	if (state->switch_phase == PHASE_WAITING)
		return state->switched_ns;
	if (state->switch_phase == PHASE_RUNNING || !state->woken_ns)
		return EVENT_MISSED;
	return state->woken_ns > state->switched_ns ? state->woken_ns : state->switched_ns;
}

/* When the time off the CPU began that a switch-in is about to end. */
static inline __u64 sched_get_off_cpu_start(const struct sched_state *state)
{
	if (state->switch_phase == PHASE_UNKNOWN)
		return BEFORE_TRACE;
	return state->switch_phase == PHASE_RUNNING ? EVENT_MISSED : state->switched_ns;
}

static inline void sched_switch_in(struct sched_state *state, __u64 now_ns)
{
	/* A wake-up that found the task runnable can still end its next sleep. */
	if (state->switch_phase != PHASE_WAITING)
		state->woken_ns = 0;
	state->switched_ns = now_ns;
	state->switch_phase = PHASE_RUNNING;
}

/* A sleep that an early wake-up has ended still counts as one, until the switch-in shows it. */
static inline enum phase sched_get_phase(const struct sched_state *state)
{
	if (state->switch_phase != PHASE_RUNNING && state->woken_ns > state->switched_ns)
		return PHASE_WAITING;
	return (enum phase)state->switch_phase;
}

/* At a switch-out: whether the task's own events show that its switch-in was missed. */
static inline _Bool sched_missed_switch_in(const struct sched_state *state)
{
	return state->switch_phase == PHASE_WAITING || state->switch_phase == PHASE_SLEEPING;
}

/* What shows a missed switch-in of any task, also at its first event. */
struct sched_cpu {
	__u64 task; /* the address of the last task that was seen on the CPU, or 0 */
};

/* Records a switch between two addresses. Returns whether the switch to `previous` was missed. */
static inline _Bool sched_switch_cpu(struct sched_cpu *cpu, __u64 previous, __u64 next)
{
	__u64 expected = cpu->task;

	cpu->task = next;
	return expected && expected != previous;
}
