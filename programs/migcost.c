/*
 * migcost: what it costs a thread to migrate to another CPU.
 *
 * hotprobe-probes(7) explains the dialect and the included files. The program's own parameters:
 *
 *   FROM, TO       the CPUs that a migration must start and end on
 *   TIME_RESUME    whether on_resume() is attached
 */
#include "include/kernel.h"

#include "migcost.h"

#include "include/aggregation.h"
#include "include/cpu_set.h"
#include "include/selection.h"
#include "include/task_table.h"

/* Add a filter here: return false to leave a task out. */
static bool should_trace(struct task task)
{
	return is_selected(task);
}

struct cpu_state {
	struct sched_cpu sched;
	u64 has_entry; /* whether the running thread had one at its switch-in */
	/* A thread that has been switched to, and has yet to come out of the switch. */
	u64 switched_ns; /* 0: there is none */
	u64 leave_ns, arrive_ns, in_to_in_ns;
	u64 is_split; /* 0 if only the sum of `leave_ns` and `arrive_ns` is known */
	struct aggregation_key key;
};

BPF_PERCPU_ARRAY(cpu_states, struct cpu_state, 1);
BPF_PERCPU_ARRAY(untimed_moves, u64, 1);

static struct cpu_state *get_cpu_state(void)
{
	int zero = 0;

	return cpu_states.lookup(&zero);
}

/* `resumed_ns` is 0 if that moment was not seen. */
static void count_arrival(struct cpu_state *cpu, u64 resumed_ns)
{
	u64 resume_ns = resumed_ns ? resumed_ns - cpu->switched_ns : 0;
	u64 cost_ns = cpu->leave_ns + cpu->arrive_ns + resume_ns;
	struct aggregation_key key = cpu->key;

	cpu->switched_ns = 0;
	key.bin = bin_of(cost_ns);

	struct aggregation_value *sums =
		find_sums(&key, key.from * 37 + key.kind * 64 + key.bin, key.kind != KIND_STAYED);
	if (!sums)
		return;
	sums->count++;
	sums->total_ns += cost_ns;
	if (cost_ns > sums->max_ns)
		sums->max_ns = cost_ns;
	sums->phases.leave_ns += cpu->leave_ns * cpu->is_split;
	sums->phases.arrive_ns += cpu->arrive_ns * cpu->is_split;
	sums->phases.split_count += cpu->is_split;
	sums->phases.resume_ns += resume_ns;
	sums->phases.resume_count += resumed_ns != 0;
	sums->phases.in_to_in_ns += cpu->in_to_in_ns;
	sums->phases.in_to_in_count += cpu->in_to_in_ns != 0;
}

static bool is_pair_counted(u32 from, u32 to)
{
	return from != to && cpu_matches(FROM, LIST_FROM, from) && cpu_matches(TO, LIST_TO, to);
}

/* Counts the moves of one absence from the CPU, less the one that its migration stands for. */
static void count_untimed_moves(struct task_entry *thread, bool has_migration)
{
	int zero = 0;
	u64 *total = thread->move_count > has_migration ? untimed_moves.lookup(&zero) : NULL;

	if (total)
		*total += thread->move_count - has_migration;
	thread->move_count = 0;
}

static void switch_out(struct bpf_raw_tracepoint_args *ctx, u32 cpu_number, struct cpu_state *cpu)
{
	struct task task = PREVIOUS_TASK(ctx);
	bool missed = sched_switch_cpu(&cpu->sched, (u64)task.pointer, (u64)NEXT_TASK(ctx).pointer);
	bool is_traced = !is_idle(task) && should_trace(task);
	struct task_entry *thread = is_traced || cpu->has_entry ? find_or_add_entry(task) : NULL;

	if (!thread)
		return;
	if (is_traced && (missed || sched_missed_switch_in(&thread->sched))) {
		bool was_lost = thread->knows_cpu && is_pair_counted(thread->last_cpu, cpu_number);

		count_losses(LOSS_UNPAIRED, was_lost);
		count_untimed_moves(thread, was_lost);
	}

	u32 state = previous_state(ctx);
	/* An entry outlives the match of a filter, and its task if the free is not reported. */
	if (!is_traced || state == STATE_DEAD) {
		__builtin_memset(thread, 0, sizeof(*thread));
		return;
	}
	thread->in_ns = !missed && thread->sched.switch_phase == PHASE_RUNNING
				? thread->sched.switched_ns
				: 0;
	sched_switch_out(&thread->sched, state, bpf_ktime_get_ns());
	thread->last_cpu = thread->queued_cpu = cpu_number;
	thread->knows_cpu = true;
	thread->moved_ns = 0;
	thread->kind = KIND_BALANCE;
}

static bool may_run_on(struct task task, u32 cpu_number)
{
	return FETCH(task.pointer->cpus_mask.bits[cpu_number / 64]) >> (cpu_number % 64) & 1;
}

static void switch_in(struct task task, struct task_entry *thread, u32 cpu_number,
		      struct cpu_state *cpu)
{
	u64 now_ns = bpf_ktime_get_ns(), ready_ns = sched_get_wait_start(&thread->sched);
	bool has_moved = cpu_number != thread->last_cpu;
	bool is_counted =
		ready_ns != BEFORE_TRACE &&
		(has_moved ? is_pair_counted(thread->last_cpu, cpu_number) : thread->has_migrated);
	/* A thread can be moved while it sleeps. */
	u64 left_ns = has_moved && thread->moved_ns > ready_ns ? thread->moved_ns : ready_ns;

	sched_switch_in(&thread->sched, now_ns);
	count_untimed_moves(thread, is_counted && has_moved);
	if (!is_counted)
		return;
	thread->has_migrated = true;

	bool is_start_missed = ready_ns == EVENT_MISSED || left_ns > now_ns;
	bool is_move_missed = has_moved && !thread->moved_ns;
	/* Events are filtered out, not missed, if it stopped matching while off the CPU. */
	if ((is_start_missed || is_move_missed) && !should_trace(task))
		return;
	if (is_start_missed) {
		count_losses(LOSS_UNPAIRED, has_moved);
		return;
	}
	if (is_move_missed && !may_run_on(task, thread->last_cpu))
		thread->kind = KIND_FORCED;
	cpu->is_split = !is_move_missed;
	cpu->switched_ns = now_ns;
	cpu->leave_ns = left_ns - ready_ns;
	cpu->arrive_ns = now_ns - left_ns;
	cpu->in_to_in_ns = thread->in_ns ? now_ns - thread->in_ns : 0;
	cpu->key = (struct aggregation_key){ thread->last_cpu, cpu_number,
					     has_moved ? thread->kind : KIND_STAYED };
}

/* On sched_switch. */
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();
	u32 cpu_number = bpf_get_smp_processor_id();

	if (!cpu)
		return 0;
	/* The kernel skips a kprobe while a map is being read on its CPU. */
	if (TIME_RESUME && cpu->switched_ns)
		count_arrival(cpu, 0);
	switch_out(ctx, cpu_number, cpu);

	struct task_entry *thread = find_entry(NEXT_TASK(ctx));
	cpu->has_entry = thread != NULL;
	if (thread)
		switch_in(NEXT_TASK(ctx), thread, cpu_number, cpu);
	if (!TIME_RESUME && cpu->switched_ns)
		count_arrival(cpu, 0);
	return 0;
}

/* On finish_task_switch(), which is the first thing that a thread runs on its CPU. */
int on_resume(struct pt_regs *ctx)
{
	struct cpu_state *cpu = get_cpu_state();

	if (cpu && cpu->switched_ns)
		count_arrival(cpu, bpf_ktime_get_ns());
	return 0;
}

/* A thread that has not left a CPU during the trace was last on the one that the kernel names. */
static struct task_entry *track(struct task task)
{
	struct task_entry *thread = find_or_add_entry(task);

	if (thread && !thread->knows_cpu) {
		thread->last_cpu = thread->queued_cpu = FETCH(task.pointer->wake_cpu);
		thread->kind = KIND_BALANCE;
		thread->knows_cpu = true;
	}
	return thread;
}

/* On sched_waking. */
int on_waking(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	struct task_entry *thread = should_trace(task) ? track(task) : NULL;

	if (thread)
		sched_wake(&thread->sched, bpf_ktime_get_ns());
	return 0;
}

/*
 * On sched_migrate_task. Who does the moving says little: the stopper thread serves affinity
 * changes, the balancer and exec alike. Of several moves in one absence, a forced one decides the
 * kind.
 */
int on_migrate(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	u32 destination = ctx->args[1];

	if (!should_trace(task))
		return 0;

	struct task_entry *thread = track(task);
	if (!thread)
		count_losses(LOSS_TASK_UNTRACKED,
			     is_pair_counted(FETCH(task.pointer->wake_cpu), destination));
	if (!thread || destination == thread->queued_cpu)
		return 0;
	if (!may_run_on(task, thread->queued_cpu))
		thread->kind = KIND_FORCED;
	else if (thread->kind != KIND_FORCED)
		thread->kind = read_state(task) == STATE_WAKING ? KIND_WAKEUP : KIND_BALANCE;
	thread->moved_ns = bpf_ktime_get_ns();
	thread->queued_cpu = destination;
	thread->move_count++;
	return 0;
}

/* Run on each CPU at the start, and whenever the command is about to read. */
int sync_cpu(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = get_cpu_state();

	if (cpu && !cpu->sched.task)
		cpu->sched.task = (u64)CURRENT_TASK.pointer;
	begin_generation(ctx->args[0]);
	return 0;
}
