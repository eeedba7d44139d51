/* CPU quotas. No tracepoint reports them, so these are kprobes. A group is a cgroup's cfs_rq. */
#pragma once

#include "taskwatch_buffer.h"
#include "taskwatch_queues.h"

#define GROUP_DEPTH_LIMIT 8
#define FIRST_FAIR_PRIORITY 100

/* Sends the groups whose quotas apply to the task. It costs nothing until one is throttled. */
static void send_groups(struct buffer_status *status, struct task task)
{
#if !defined(LACKS_sched_entity_cfs_rq) && !defined(LACKS_sched_entity_parent)
	if (!WATCH_THROTTLING || !status->has_seen_throttling)
		return;

	struct sched_event *event = reserve_event(status, EVENT_GROUPS, true, 0);
	struct frames_record *groups = (void *)event;
	if (!event)
		return;

	/* No quota applies to a real-time thread. */
	bool has_quota = FETCH(task.pointer->prio) >= FIRST_FAIR_PRIORITY;
	struct sched_entity *entity = has_quota ? (void *)ADDRESS_OF(task.pointer->se) : NULL;
	u64 count = 0;
#pragma nounroll
	for (; entity && count < GROUP_DEPTH_LIMIT; count++) {
		groups->frames[count] = (u64)FETCH(entity->cfs_rq);
		entity = FETCH(entity->parent);
	}
	groups->kernel_size = count * sizeof(u64);
	event->subject.key = (u64)task.pointer;
	submit_event(event);
#endif
}

static void send_throttling_event(u8 kind, u64 group)
{
	struct buffer_status *status = get_buffer_status();
	struct sched_event *event = status ? reserve_event(status, kind, false, 0) : NULL;

	if (!event)
		return;
	/* The first wakes the command, which then attaches on_wakeup(). */
	if (!status->has_seen_throttling)
		status->bytes_since_wakeup = WAKEUP_BYTES;
	status->has_seen_throttling = true;
	event->subject.key = group;
	submit_event_and_wake_if_due(status, event);
}

/* On throttle_cfs_rq(). */
int before_throttle(struct pt_regs *ctx)
{
	struct cpu_state *cpu = get_cpu_state(bpf_get_smp_processor_id());

	if (cpu)
		cpu->throttling_group = PT_REGS_PARM1(ctx);
	return 0;
}

/* On its return, which is false if it obtained more quota instead. */
int after_throttle(struct pt_regs *ctx)
{
	struct cpu_state *cpu = get_cpu_state(bpf_get_smp_processor_id());

	if (cpu && (u8)PT_REGS_RC(ctx))
		send_throttling_event(EVENT_THROTTLE, cpu->throttling_group);
	return 0;
}

/* On unthrottle_cfs_rq(). */
int on_unthrottle(struct pt_regs *ctx)
{
	send_throttling_event(EVENT_UNTHROTTLE, PT_REGS_PARM1(ctx));
	return 0;
}
