/* The recent samples of one CPU, and what kind of time each stands for. */
#pragma once

#include "system/stack_names.h"

#include "sysflame.h"

/* The steps by which speed.c arrives at the weight of a cycle sample. */
enum weight_state {
	WEIGHT_UNMEASURED,
	WEIGHT_PROVISIONAL,
	WEIGHT_FINAL,
};

struct stored_sample {
	struct stored_sample *next;
	/* If not 0, this stands for so many lost samples, of which nothing else is known. */
	uint32_t lost_count;
	bool is_kernel_stack_truncated;
	enum weight_state weight_state;
	/* Of one sample: the sampler's period at the nominal speed, and the time it stands for. */
	double period_seconds, weight_seconds;
	/* Named at once, while the process is still there. Innermost first. */
	strings user_names;
	struct sample sample;
	uint64_t kernel_frames[];
};

/* All zeroes is empty. */
struct sample_list {
	struct stored_sample *first, *last; /* in the order of arrival */
	/* Of the idle task's shallowest stack; 0 until it has been sampled. */
	unsigned idle_depth;
	/* When the CPU was last sampled again after it had been offline; or 0. */
	uint64_t reopened_ns;
	/* When the capture sampler started on the CPU; 0 once its samples have been collected. */
	uint64_t capture_start_ns;
};

#define FOR_EACH_SAMPLE(stored, list) \
	for (struct stored_sample *stored = (list)->first; stored; stored = stored->next)

/* Copies the sample and its kernel frames. Its weight starts as `period_seconds`. */
struct stored_sample *samples_append(struct sample_list *list, const struct sample *sample,
				     const uint64_t *kernel_frames, double period_seconds);
void samples_remove_before(struct sample_list *list, uint64_t time_ns);

/* Where both samplers run, only the capture sampler's samples are primary. */
bool sample_is_primary(const struct sample_list *list, const struct stored_sample *stored);
/* Whether an idle task's stack is deep enough to be in an interrupt. It needs no symbols. */
bool sample_may_be_idle_interrupt(const struct sample_list *list,
				  const struct stored_sample *stored);
bool sample_is_idle_interrupt(const struct stored_sample *stored, struct stack_names *names);

enum sample_class {
	SAMPLE_DRAWN,
	SAMPLE_LOST,
	SAMPLE_IDLE,
	SAMPLE_USER,
	SAMPLE_FILTERED,
	SAMPLE_CLASSES,
};

enum sample_class sample_classify(const struct stored_sample *stored, struct stack_names *names);
