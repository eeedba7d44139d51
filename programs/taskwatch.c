/*
 * taskwatch: sends each scheduler event of the traced threads. User space computes all durations.
 *
 * hotprobe-probes(7) explains the dialect and the parameters that select tasks. This program's own
 * parameters are:
 *
 *   STACKS            whether to capture the stack of a thread that blocks
 *   WAKEUP_BYTES      how many bytes of records wake the reader
 *   WATCH_THROTTLING  whether the kernel has kprobes, for the probes on CPU quotas
 *
 * Every call is inlined, and the verifier takes most of the command's start: 3 us an instruction.
 */
#include "include/kernel.h"

#include "taskwatch.h"

#include "include/selection.h"
#include "include/task_table.h"
#include "include/taskwatch_buffer.h"
#include "include/taskwatch_queues.h"
#include "include/taskwatch_throttling.h"
#include "include/waker.h"

/* Add a filter here: return false to leave a task out. */
static bool should_trace(struct task task)
{
	return is_selected(task);
}

/* 0 if the task is not traced. A thread that once matches --comm or --cgroup stays traced. */
static u8 get_trace_flags(struct task task)
{
	if (!COMM_FIRST_HALF && !MATCH_CGROUP)
		return should_trace(task) ? SUBJECT_TRACED : 0;
	if (find_entry(task))
		return SUBJECT_TRACED;
	if (!should_trace(task) || is_idle(task))
		return 0;
	return add_entry(task) ? SUBJECT_TRACED : SUBJECT_TRACED | SUBJECT_UNTRACKED;
}

/* On sched_switch. To poll a CPU, the command runs it there as a preemption with no next task. */
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
	struct task previous = PREVIOUS_TASK(ctx), next = NEXT_TASK(ctx);
	int cpu_number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = get_cpu_state(cpu_number);
	bool is_poll = !next.pointer;

	if (!cpu)
		return 0;
	if (is_poll)
		next.pointer = previous.pointer = CURRENT_TASK.pointer;

	u64 missed_flag = record_switch(cpu, previous, next);
	u8 flags = get_trace_flags(previous) | (get_trace_flags(next) ? OTHER_TRACED : 0);
	/* `runs_traced_task` covers a thread that has stopped matching since its switch-in. */
	if (!flags && !cpu->runs_traced_task && cpu->waiter_count <= 0 && !is_poll)
		return 0;
	cpu->runs_traced_task = flags & OTHER_TRACED;

	struct buffer_status *status = get_buffer_status();
	if (!status)
		return 0;

	u64 state = 0, line_count = 0;
	bool has_stack = false;
	if (flags & SUBJECT_TRACED) {
		state = previous_state(ctx);
		line_count++;
		if (state == 0) {
			add_waiter(cpu, cpu_number, previous);
			send_groups(status, previous);
		} else if (state == STATE_DEAD) {
			remove_waiter(cpu, cpu_number, previous);
			/* Or else a missed free would select the next task at this address. */
			if (COMM_FIRST_HALF || MATCH_CGROUP)
				remove_entry((u64)previous.pointer);
			state |= FETCH(previous.pointer->exit_state);
			line_count++;
		} else {
			has_stack = STACKS;
		}
	}
	if (flags & OTHER_TRACED) {
		remove_waiter(cpu, cpu_number, next);
		send_groups(status, next);
		line_count++;
	}

	struct sched_event *event = reserve_event(status, is_poll ? EVENT_POLL : EVENT_SWITCH,
						  has_stack, is_poll ? 0 : line_count);
	if (!event)
		return 0;
	event->cpu = cpu_number;
	event->flags = flags | missed_flag;
	event->state = state;
	read_task_info(previous, &event->subject);
	read_task_info(next, &event->other);
	if (has_stack)
		add_kernel_and_user_stacks(ctx, event);
	submit_event_and_wake_if_due(status, event);
	return 0;
}

/* On sched_wakeup_new and sched_waking. Unlike sched_wakeup, that runs in the waker's context. */
int on_waking(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	u8 flags = get_trace_flags(task);
	struct buffer_status *status = flags ? get_buffer_status() : NULL;

	if (!status)
		return 0;

	struct task waker = CURRENT_TASK;
	int cpu_number = FETCH(task.pointer->wake_cpu);
	struct cpu_state *cpu = get_cpu_state(cpu_number);
	if (cpu && task.pointer != waker.pointer)
		add_waiter(cpu, cpu_number, task);

	u64 state = read_state(task);
	u8 kind = state == 0 && !has_ever_run(task) ? EVENT_BIRTH : EVENT_WAKING;
	u8 context = get_waker_context(ctx, waker);
	struct sched_event *event = reserve_event(status, kind, context & WAKER_NEEDS_STACK, 1);
	if (!event)
		return 0;
	event->flags = flags | (context & WAKER_IS_INTERRUPT) * WOKEN_BY_INTERRUPT;
	event->state = state;
	event->cpu = bpf_get_smp_processor_id();
	event->other_cpu = cpu_number;
	read_task_info(task, &event->subject);
	read_task_info(waker, &event->other);
	if (context & WAKER_NEEDS_STACK)
		add_kernel_stack(ctx, event);
	submit_event(event);
	return 0;
}

/* On sched_migrate_task. */
int on_migrate(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	u8 flags = get_trace_flags(task);
	struct buffer_status *status = flags ? get_buffer_status() : NULL;

	if (!status)
		return 0;

	int source_number = FETCH(task.pointer->wake_cpu), destination_number = ctx->args[1];
	struct cpu_state *source = get_cpu_state(source_number);
	struct cpu_state *destination = get_cpu_state(destination_number);
	if (!source || !destination)
		return 0;
	remove_waiter(source, source_number, task);
	add_waiter(destination, destination_number, task);
	send_groups(status, task);

	struct sched_event *event = reserve_event(status, EVENT_MIGRATE, false, 1);
	if (!event)
		return 0;
	event->flags = flags;
	event->cpu = source_number;
	event->other_cpu = destination_number;
	read_task_info(task, &event->subject);
	read_task_info((struct task){ (struct task_struct *)source->sched.task }, &event->other);
	submit_event(event);
	return 0;
}

/* On sched_wakeup, once a group has been throttled. By then the task is in its new CPU's groups. */
int on_wakeup(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	struct buffer_status *status = get_trace_flags(task) ? get_buffer_status() : NULL;

	if (status)
		send_groups(status, task);
	return 0;
}
