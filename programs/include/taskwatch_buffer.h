/* Writes taskwatch's records to its ring buffer, and counts those that do not fit. */
#pragma once

#include "task.h"

/* Skipped for a wake-up: the BPF program's frame is last in kallsyms, which is slow to read. */
#define TRACING_FRAME_COUNT 3

BPF_RINGBUF_OUTPUT(events, 1);
BPF_ARRAY(buffer_status, struct buffer_status, 1);

static struct buffer_status *get_buffer_status(void)
{
	int zero = 0;

	return buffer_status.lookup(&zero);
}

/* `line_count` is the number of output lines that are lost if the buffer is full. */
static struct sched_event *reserve_event(struct buffer_status *status, u8 kind, bool has_frames,
					 u64 line_count)
{
	struct event_record *record;

	status->bytes_since_wakeup += has_frames ? sizeof(struct frames_record) : sizeof(*record);
	if (has_frames) {
		record = events.ringbuf_reserve(sizeof(struct frames_record));
		/* Keeps the calls apart: one call with a variable size is slow to verify. */
		asm volatile("");
	} else {
		record = events.ringbuf_reserve(sizeof(*record));
	}
	if (!record) {
		lock_xadd(line_count ? &status->drops.events : &status->drops.context,
			  line_count ?: 1);
		return NULL;
	}
	record->drops = status->drops;
	record->event.kind = kind;
	/* After the reservation, so that any record that a read misses is later than the read. */
	record->event.time_ns = bpf_ktime_get_ns();
	return &record->event;
}

/* The command reads on a timer. A wake-up for each event would cost more than the probes. */
static void submit_event(struct sched_event *event)
{
	events.ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

/*
 * The reader is woken once this CPU enables interrupts, and no other CPU can wake it meanwhile. So
 * this is not for wake-ups and migrations, of which thousands can come with interrupts off.
 */
static void submit_event_and_wake_if_due(struct buffer_status *status, struct sched_event *event)
{
	u64 flags = BPF_RB_NO_WAKEUP;

	if (status->bytes_since_wakeup >= WAKEUP_BYTES) {
		status->bytes_since_wakeup = 0;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	events.ringbuf_submit(event, flags);
}

static void read_task_info(struct task task, struct task_info *info)
{
	info->key = (u64)task.pointer;
	read_ids(task, &info->ids);
	read_comm(task, info->comm);
}

/* Both need an event that was reserved with `has_frames`. */
static void add_kernel_stack(void *ctx, struct sched_event *event)
{
	struct frames_record *record = (void *)event;

	record->kernel_size =
		bpf_get_stack(ctx, record->frames, sizeof(record->frames), TRACING_FRAME_COUNT);
}

static void add_kernel_and_user_stacks(void *ctx, struct sched_event *event)
{
	struct frames_record *record = (void *)event;

	record->kernel_size =
		bpf_get_stack(ctx, record->frames, KERNEL_FRAME_SLOTS * sizeof(u64), 0);
	record->user_size = bpf_get_stack(ctx, record->frames + KERNEL_FRAME_SLOTS,
					  USER_FRAME_SLOTS * sizeof(u64), BPF_F_USER_STACK);
}
