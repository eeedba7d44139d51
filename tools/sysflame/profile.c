#include "profile.h"

#define LOST_FRAME "[lost]"

/* 64 bits: two of a million stacks collide once in forty million captures. */
static uint64_t make_stack_key(const struct stored_sample *stored)
{
	const struct sample *sample = &stored->sample;
	uint64_t key = (stored->lost_count != 0) | (unsigned)sample->is_selected << 1 |
		       (unsigned)(sample->pid == 0) << 2;

	/* An idle task has a stack even if it is not selected. */
	if (!sample->is_selected)
		return key;
	if (sample->kernel_frames || sample->user_frames)
		key = XXH3_64bits_withSeed(sample->comm, strnlen(sample->comm, COMM_SIZE), key);
	key = XXH3_64bits_withSeed(stored->kernel_frames, sample->kernel_frames * sizeof(uint64_t),
				   key);
	FOR_EACH (name, stored->user_names)
		key = XXH3_64bits_withSeed(*name, strlen(*name), key);
	return key;
}

static struct stored_sample *copy_sample(const struct stored_sample *stored)
{
	size_t size = sizeof(*stored) + stored->sample.kernel_frames * sizeof(uint64_t);
	struct stored_sample *copy = memcpy(must(malloc(size)), stored, size);

	copy->next = nullptr;
	copy->user_names = (strings){};
	FOR_EACH (name, stored->user_names)
		strings_add(&copy->user_names, "%s", *name);
	return copy;
}

void profile_add(struct profile *profile, const struct stored_sample *stored)
{
	uint64_t key = make_stack_key(stored), sample_count = stored->lost_count ?: 1;
	struct profile_stack *stack = HASHED_ENSURE(profile->stacks, &key);

	if (!stack->example)
		stack->example = copy_sample(stored);
	stack->sample_count += sample_count;
	stack->seconds += (double)sample_count * stored->weight_seconds;
}

void profile_release(struct profile *profile)
{
	FOR_EACH_HASHED (stack, profile->stacks) {
		strings_free(&stack->example->user_names);
		free(stack->example);
	}
	HASHED_FREE(profile->stacks);
	profile->cpu_seconds = 0;
}

static char *join_frames(const struct stored_sample *stored, struct folding folding)
{
	AUTO_STRINGS strings kernel = {}, frames = {};

	stack_names_add_kernel(folding.names, stored->kernel_frames, stored->sample.kernel_frames,
			       &kernel);
	FOR_EACH (name, kernel)
		strings_add(&frames, "%s%s", *name, folding.marks_kernel ? "_[k]" : "");
	if (stored->is_kernel_stack_truncated)
		strings_add(&frames, TRUNCATED_FRAME);
	FOR_EACH (name, stored->user_names)
		strings_add(&frames, "%s", *name);
	if (stored->lost_count)
		strings_add(&frames, LOST_FRAME);
	else if (stored->sample.pid == 0)
		strings_add(&frames, "swapper"); /* one name for every CPU's idle task */
	else
		strings_add(&frames, "%.*s", COMM_SIZE, stored->sample.comm);
	return folded_join(&frames);
}

void profile_fold(const struct profile *profile, struct folding folding, struct folded *folded)
{
	FOR_EACH_HASHED (stack, profile->stacks) {
		enum sample_class class = sample_classify(stack->example, folding.names);
		double count = stack->seconds * folding.counts_per_second;

		if (folding.class_counts)
			folding.class_counts[class] += stack->sample_count;
		if (class == SAMPLE_DRAWN || class == SAMPLE_LOST)
			folded_add(folded, join_frames(stack->example, folding),
				   folding.as_baseline ? 0 : count,
				   folding.as_baseline ? count : 0);
	}
}
