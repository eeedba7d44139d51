/* Samples summed by stack. Kernel frames stay addresses until a graph is drawn. */
#pragma once

#include "base/hash.h"
#include "report/folded.h"

#include "samples.h"

struct profile_stack {
	uint64_t key;
	double seconds;
	uint64_t sample_count;
	struct stored_sample *example;
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct profile {
	struct profile_stack *stacks;
	/* The CPU time that was sampled, idle included. */
	double cpu_seconds;
};

void profile_add(struct profile *profile, const struct stored_sample *stored);
void profile_release(struct profile *profile);

struct folding {
	struct stack_names *names;
	bool marks_kernel; /* with the suffix _[k], to tell it from user frames */
	double counts_per_second;
	bool as_baseline;
	uint64_t *class_counts; /* by sample_class; added to if not NULL */
};

void profile_fold(const struct profile *profile, struct folding folding, struct folded *folded);
