/*
 * cpudist: how long tasks stay on a CPU, off it, or waiting for one.
 *
 * hotprobe-probes(7) explains the dialect and the included files. The program's own parameters:
 *
 *   MEASURE        an enum measure
 *   SPLIT          an enum split
 *   BY_REASON      whether intervals are kept apart by why the task left its CPU
 *   INCLUDE_IDLE   whether the idle tasks count
 *   LOG2_UNIT_NS   the unit of power-of-two buckets, or 0 for decades
 *   CPUS           the CPUs on which an interval must end
 */
#include "include/kernel.h"

#include "cpudist.h"

#include "include/cpu_set.h"
#include "include/cpudist_histograms.h"
#include "include/selection.h"
#include "include/task_table.h"

/* Add a filter here: return false to leave a task out. */
static bool should_trace(struct task task)
{
	return is_selected(task);
}

BPF_PERCPU_ARRAY(cpu_states, struct cpu_state, 1);

static struct cpu_state *get_cpu_state(void)
{
	int zero = 0;

	return cpu_states.lookup(&zero);
}

static bool should_count(struct cpu_state *cpu, struct task task)
{
	/* Remembered, because to ask is a tenth of the probe's cost. */
	if (!INCLUDE_IDLE && !cpu->idle_task && is_idle(task))
		cpu->idle_task = (u64)task.pointer;
	return cpu->idle_task != (u64)task.pointer && should_trace(task);
}

static bool is_this_cpu_counted(void)
{
	return CPUS == ANY || cpu_matches(CPUS, 0, bpf_get_smp_processor_id());
}

/* On sched_switch. One task follows another on a CPU, so a time stamp for each is all the state. */
int measure_on_cpu(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	struct task task = PREVIOUS_TASK(ctx);
	struct owner owner = {};

	if (!cpu)
		return 0;

	u64 now_ns = bpf_ktime_get_ns(), start_ns = cpu->switched_ns;
	bool missed = sched_switch_cpu(&cpu->sched, (u64)task.pointer, (u64)NEXT_TASK(ctx).pointer);
	cpu->switched_ns = now_ns;
	if (!is_this_cpu_counted() || !should_count(cpu, task))
		return 0;
	if (missed) {
		count_losses(LOSS_UNPAIRED, 1);
	} else if (start_ns) {
		read_owner(task, now_ns, &owner);
		count_interval(&owner, BY_REASON && previous_state(ctx) == 0, now_ns - start_ns);
	}
	return 0;
}

static struct task_entry *track(struct task task)
{
	struct task_entry *entry = find_or_add_entry(task);

	if (entry && (!entry->tid || entry->is_dead)) {
		entry->tid = visible_id(task, true);
		entry->is_dead = false;
	}
	return entry;
}

static void switch_out(struct bpf_raw_tracepoint_args *ctx, bool missed, u64 now_ns)
{
	struct task_entry *entry = track(PREVIOUS_TASK(ctx));
	/* Reading the state is slow, and plain off-CPU time needs it only for the last switch. */
	bool needs_state = MEASURE == MEASURE_RUN_QUEUE || BY_REASON || !entry || entry->is_exiting;
	u32 state = needs_state ? previous_state(ctx) : 0;

	if (!entry) {
		if (MEASURE == MEASURE_OFF_CPU ? state != STATE_DEAD : state == 0)
			count_losses(LOSS_TASK_UNTRACKED, 1);
		return;
	}
	/* A wait can end before a task's first switch-out, but time off the CPU cannot. */
	if ((sched_missed_switch_in(&entry->sched) || (missed && MEASURE == MEASURE_RUN_QUEUE)) &&
	    is_this_cpu_counted())
		count_losses(LOSS_UNPAIRED, 1);
	/* The next task at this address gets the entry if sched_process_free is not reported. */
	if (state == STATE_DEAD) {
		*entry = (struct task_entry){ .tid = entry->tid, .is_dead = true };
		return;
	}
	sched_switch_out(&entry->sched, state, now_ns);
	entry->reason = BY_REASON && state == 0;
	read_owner(PREVIOUS_TASK(ctx), now_ns, &entry->owner);
}

static void switch_in(struct task task, struct task_entry *entry, u64 now_ns)
{
	u64 start_ns = MEASURE == MEASURE_RUN_QUEUE ? sched_get_wait_start(&entry->sched)
						    : sched_get_off_cpu_start(&entry->sched);

	sched_switch_in(&entry->sched, now_ns);
	if (start_ns == BEFORE_TRACE || !is_this_cpu_counted())
		return;
	/* A wake-up is filtered out, not missed, if the task stopped matching while it slept. */
	if (start_ns == EVENT_MISSED)
		count_losses(LOSS_UNPAIRED, MEASURE != MEASURE_RUN_QUEUE || should_trace(task));
	else
		count_interval(&entry->owner, entry->reason, now_ns - start_ns);
}

/* For a task that has stopped matching the filter, as after exec with --comm. */
static void forget_phase(struct task task)
{
	struct task_entry *entry = find_entry(task);

	if (entry)
		entry->sched = (struct sched_state){};
}

/* On sched_switch, for the time off the CPU and the wait in the run queue. */
int measure_off_cpu(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	struct task previous = PREVIOUS_TASK(ctx), next = NEXT_TASK(ctx);
	u64 now_ns = bpf_ktime_get_ns();

	if (!cpu)
		return 0;

	bool missed = sched_switch_cpu(&cpu->sched, (u64)previous.pointer, (u64)next.pointer);
	if (should_count(cpu, previous))
		switch_out(ctx, missed, now_ns);
	else if (cpu->has_entry)
		forget_phase(previous);

	struct task_entry *entry = find_entry(next);
	cpu->has_entry = entry != NULL;
	if (entry)
		switch_in(next, entry, now_ns);
	return 0;
}

/* On sched_waking and sched_wakeup_new, for the run queue. */
int on_waking(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);

	if (!should_trace(task))
		return 0;

	struct task_entry *entry = track(task);
	u64 now_ns = bpf_ktime_get_ns();
	if (!entry) {
		count_losses(LOSS_TASK_UNTRACKED, 1);
		return 0;
	}
	sched_wake(&entry->sched, now_ns);
	if (entry->sched.switch_phase == PHASE_UNKNOWN)
		read_owner(task, now_ns, &entry->owner);
	return 0;
}

/* On sched_process_exit, for the time off the CPU. */
int on_exit(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_entry *entry = should_trace(CURRENT_TASK) ? track(CURRENT_TASK) : NULL;

	if (entry)
		entry->is_exiting = true;
	return 0;
}

/* Run on each CPU at the start, and whenever the command is about to read. */
int sync_cpu(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	struct task task = CURRENT_TASK;
	u64 now_ns = bpf_ktime_get_ns(), address = (u64)task.pointer;

	begin_generation(ctx->args[0]);
	if (!cpu)
		return 0;
	if (!cpu->sched.task)
		cpu->sched.task = address;
	/* The entry tells the command that the task has not been off the CPU all along. */
	if (MEASURE != MEASURE_ON_CPU) {
		if (should_count(cpu, task))
			track(task);
		return 0;
	}

	/* An interval whose start was not seen is dated from when it was found. */
	if (cpu->switched_ns && cpu->sched.task == address)
		cpu->running_since_ns = cpu->switched_ns;
	else if (cpu->polled_task != address || cpu->switched_ns > cpu->polled_ns)
		cpu->running_since_ns = now_ns;
	cpu->polled_ns = now_ns;
	cpu->polled_task = address;
	/* On the command's own CPU, the interval is that of the report itself. */
	cpu->is_running_traced = is_this_cpu_counted() && should_count(cpu, task) &&
				 visible_id(task, false) != OWN_PID;
	read_owner(task, now_ns, &cpu->running);
	return 0;
}
