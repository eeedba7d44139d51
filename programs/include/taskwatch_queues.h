/*
 * Counts the traced threads in each run queue, since other tasks' switches matter only where one
 * waits. A count that is too high costs only time. So a thread that is woken on its CPU counts
 * until its next switch-in, and one that does not fit in `waiters` counts permanently.
 */
#pragma once

#include "task.h"

#define ENTRY_EXISTS (-17) /* -EEXIST */

BPF_ARRAY(cpu_states, struct cpu_state, 1);
/* A set of pairs of a task and a CPU. */
BPF_HASH(waiters, u64, u64, 1024);

static struct cpu_state *get_cpu_state(int cpu_number)
{
	return cpu_states.lookup(&cpu_number);
}

/* Returns SWITCH_IN_MISSED or 0. */
static u64 record_switch(struct cpu_state *cpu, struct task previous, struct task next)
{
	u64 flag = sched_switch_cpu(&cpu->sched, (u64)previous.pointer, (u64)next.pointer)
			   ? SWITCH_IN_MISSED
			   : 0;

	/* Otherwise the compiler keeps each comparison's result, in twice as many instructions. */
	asm volatile("" : "+r"(flag));
	return flag;
}

/* The top 16 bits of an address do not tell tasks apart. */
static u64 make_waiter_key(struct task task, u64 cpu_number)
{
	return (u64)task.pointer ^ cpu_number << 48;
}

static void add_waiter(struct cpu_state *cpu, int cpu_number, struct task task)
{
	u64 key = make_waiter_key(task, cpu_number);

	if (waiters.insert(&key, &key) != ENTRY_EXISTS)
		lock_xadd(&cpu->waiter_count, 1);
}

static void remove_waiter(struct cpu_state *cpu, int cpu_number, struct task task)
{
	u64 key = make_waiter_key(task, cpu_number);

	if (waiters.delete(&key) == 0)
		lock_xadd(&cpu->waiter_count, -1);
}
