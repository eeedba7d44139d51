/*
 * llcstat: two perf counters, credited to the task that was running.
 *
 * hotprobe-probes(7) explains the dialect and the included files. The program's own parameters:
 *
 *   PER_THREAD         whether rows are threads, and not processes
 *   REFERENCE_PERIOD   how many events a sample stands for, or 0 to count exactly
 *   MISS_PERIOD        the same, for the other counter
 */
#include "include/kernel.h"

#include "llcstat.h"

#include "include/aggregation.h"
#include "include/identity.h"
#include "include/run_counts.h"
#include "include/selection.h"

/* Add a filter here: return false to leave a task out. */
static bool should_trace(struct task task)
{
	return is_selected(task);
}

struct cpu_state {
	struct sched_cpu sched;
	/* The counters when they were last read. */
	u64 values[COUNTERS];
	u64 has_values;
};

BPF_PERF_ARRAY(reference_counters, 1);
BPF_PERF_ARRAY(miss_counters, 1);
BPF_PERCPU_ARRAY(cpu_states, struct cpu_state, 1);

static struct cpu_state *get_cpu_state(void)
{
	int zero = 0;

	return cpu_states.lookup(&zero);
}

static void credit_task(struct task task, u64 references, u64 misses)
{
	struct cached_identity *owner = identify(task, PER_THREAD, bpf_ktime_get_ns());

	if (!owner)
		return;

	struct aggregation_key key = { owner->identity, bpf_get_smp_processor_id() };
	struct aggregation_value *sums = find_sums(
		&key, key.identity.ids.pid + key.identity.ids.tid * 2, references + misses);
	if (!sums)
		return;
	sums->counts[REFERENCES] += references;
	sums->counts[MISSES] += misses;
	keep_newer_name(&sums->name, &owner->name);
}

static u64 take_increase(u64 *last_value, u64 value)
{
	/* A counter that is behind has replaced one that ended when its CPU went offline. */
	u64 previous = value < *last_value ? 0 : *last_value;

	*last_value = value;
	return value - previous;
}

/* Gives each counter's events since the last call on this CPU. False if they are not known. */
static bool read_counters(struct cpu_state *cpu, u64 *references, u64 *misses)
{
	/* Not perf_counter_value(), which many kernels deny to a raw tracepoint. */
	s64 reference_total = reference_counters.perf_read(CUR_CPU_IDENTIFIER);
	s64 miss_total = miss_counters.perf_read(CUR_CPU_IDENTIFIER);
	bool had_values = cpu->has_values;

	cpu->has_values = (reference_total | miss_total) >= 0;
	if (!cpu->has_values) {
		count_losses(LOSS_UNREADABLE, 1);
		return false;
	}
	*references = take_increase(&cpu->values[REFERENCES], reference_total);
	*misses = take_increase(&cpu->values[MISSES], miss_total);
	return had_values && (*references | *misses);
}

/*
 * On sched_switch, when counting exactly. The command also runs it on each CPU, with no next task,
 * at the start and before each report, so that a task need not switch to be credited.
 */
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	struct task task = PREVIOUS_TASK(ctx), next = NEXT_TASK(ctx);
	u64 references, misses;

	if (!cpu)
		return 0;
	if (!next.pointer)
		next.pointer = task.pointer = CURRENT_TASK.pointer;

	bool missed = sched_switch_cpu(&cpu->sched, (u64)task.pointer, (u64)next.pointer);
	if (!read_counters(cpu, &references, &misses) || !should_trace(task))
		return 0;
	/* After a missed switch, the events are partly those of another task. */
	if (missed)
		count_losses(LOSS_UNPAIRED, references + misses);
	else
		credit_task(task, references, misses);
	return 0;
}

/* On sched_exit_tp. It notices a missed switch at once, and not after the next task has run. */
int on_schedule_return(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	u64 address = (u64)CURRENT_TASK.pointer, references, misses;

	if (cpu && sched_switch_cpu(&cpu->sched, address, address) &&
	    read_counters(cpu, &references, &misses) && should_trace(CURRENT_TASK))
		count_losses(LOSS_UNPAIRED, references + misses);
	return 0;
}

/* On the counters themselves, when sampling. */
int on_reference(void *ctx)
{
	count_run(REFERENCES);
	if (should_trace(CURRENT_TASK))
		credit_task(CURRENT_TASK, REFERENCE_PERIOD, 0);
	return 0;
}

int on_miss(void *ctx)
{
	count_run(MISSES);
	if (should_trace(CURRENT_TASK))
		credit_task(CURRENT_TASK, 0, MISS_PERIOD);
	return 0;
}

/* Run on each CPU whenever the command is about to read. */
int sync_cpu(struct bpf_raw_tracepoint_args *ctx)
{
	begin_generation(ctx->args[0]);
	return 0;
}
