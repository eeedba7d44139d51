#include "samples.h"

#include <string.h>

/* An interrupt's entry stub, its handler, and irq_exit() or what the handler calls. */
constexpr unsigned INTERRUPT_ENTRY_FRAMES = 3;

static bool has_idle_stack(const struct sample *sample)
{
	return sample->pid == 0 && sample->kernel_frames;
}

struct stored_sample *samples_append(struct sample_list *list, const struct sample *sample,
				     const uint64_t *kernel_frames, double period_seconds)
{
	size_t frames_size = sample->kernel_frames * sizeof(*kernel_frames);
	struct stored_sample *stored = allocate_zeroed(1, sizeof(*stored) + frames_size);

	stored->sample = *sample;
	stored->period_seconds = stored->weight_seconds = period_seconds;
	if (frames_size)
		memcpy(stored->kernel_frames, kernel_frames, frames_size);
	*(list->first ? &list->last->next : &list->first) = stored;
	list->last = stored;
	if (has_idle_stack(sample) &&
	    (!list->idle_depth || sample->kernel_frames < list->idle_depth))
		list->idle_depth = sample->kernel_frames;
	return stored;
}

void samples_remove_before(struct sample_list *list, uint64_t time_ns)
{
	list->last = nullptr;
	for (struct stored_sample **link = &list->first, *stored; (stored = *link);) {
		if (stored->sample.time_ns >= time_ns) {
			list->last = stored;
			link = &stored->next;
			continue;
		}
		*link = stored->next;
		strings_free(&stored->user_names);
		free(stored);
	}
}

bool sample_is_primary(const struct sample_list *list, const struct stored_sample *stored)
{
	return stored->sample.sampler == SAMPLER_CAPTURE || !list->capture_start_ns ||
	       stored->sample.time_ns < list->capture_start_ns;
}

bool sample_may_be_idle_interrupt(const struct sample_list *list,
				  const struct stored_sample *stored)
{
	return has_idle_stack(&stored->sample) &&
	       stored->sample.kernel_frames >= list->idle_depth + INTERRUPT_ENTRY_FRAMES;
}

bool sample_is_idle_interrupt(const struct stored_sample *stored, struct stack_names *names)
{
	return has_idle_stack(&stored->sample) &&
	       stack_names_show_interrupt(names, stored->kernel_frames,
					  stored->sample.kernel_frames);
}

enum sample_class sample_classify(const struct stored_sample *stored, struct stack_names *names)
{
	const struct sample *sample = &stored->sample;

	if (stored->lost_count)
		return SAMPLE_LOST;
	if (!sample->is_selected)
		return SAMPLE_FILTERED;
	if (sample->pid == 0)
		return sample_is_idle_interrupt(stored, names) ? SAMPLE_DRAWN : SAMPLE_IDLE;
	return sample->kernel_frames || sample->user_frames ? SAMPLE_DRAWN : SAMPLE_USER;
}
