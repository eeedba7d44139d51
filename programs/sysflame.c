/*
 * sysflame: copies the stack at each sample. bpf_get_stackid() would be cheaper, but it keeps one
 * stack for each hash bucket, and can lose the hottest.
 *
 * hotprobe-probes(7) explains the dialect and the parameters that select tasks. This program's own
 * parameter is:
 *
 *   USER_STACKS    whether user stacks are taken too
 */
#include "include/kernel.h"

#include "sysflame.h"

#include "include/selection.h"

/* Add a filter here: return false to leave a task out. */
static bool should_trace(struct task task)
{
	return is_selected(task);
}

BPF_RINGBUF_OUTPUT(samples, 1);
/* The last sample of each sampler. It is too large for the stack. */
BPF_PERCPU_ARRAY(latest, struct sample_with_frames, SAMPLERS);

static u64 copy_stack(void *ctx, u64 *frames, u64 flags)
{
	s64 size = bpf_get_stack(ctx, frames, FRAME_LIMIT * sizeof(u64), flags);
	u64 count = size > 0 ? (u64)size / sizeof(u64) : 0;

	return count & FRAME_LIMIT;
}

static int take_sample(void *ctx, int sampler)
{
	struct sample_with_frames *whole = latest.lookup(&sampler);
	struct bpf_perf_event_value value = {};
	u64 kernel_frames = 0, user_frames = 0;

	if (!whole)
		return 0;

	struct sample *sample = &whole->sample;
	sample->time_ns = bpf_ktime_get_ns();
	bpf_perf_prog_read_value(ctx, &value, sizeof(value));
	sample->event_count = value.counter;
	sample->sequence++;
	sample->pid = visible_id(CURRENT_TASK, false);
	sample->cpu = bpf_get_smp_processor_id();
	sample->sampler = sampler;
	read_comm(CURRENT_TASK, sample->comm);
	sample->is_selected = should_trace(CURRENT_TASK);
	/* The threshold needs the idle task's stack, to see interrupts, whatever the filter. */
	if (sample->is_selected || sample->pid == 0)
		kernel_frames = copy_stack(ctx, whole->frames, 0);
	if (sample->is_selected && USER_STACKS)
		user_frames = copy_stack(ctx, whole->frames + kernel_frames, BPF_F_USER_STACK);
	sample->kernel_frames = kernel_frames;
	sample->user_frames = user_frames;

	u64 size = sizeof(*sample) + (kernel_frames + user_frames) * sizeof(u64);
	samples.ringbuf_output(whole, size, BPF_RB_NO_WAKEUP);
	return 0;
}

/* On each CPU, all the time, slowly. */
int watch_sample(void *ctx)
{
	return take_sample(ctx, SAMPLER_WATCH);
}

/* On the CPUs that have reached the threshold. */
int capture_sample(void *ctx)
{
	return take_sample(ctx, SAMPLER_CAPTURE);
}
