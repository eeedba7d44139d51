/* One CPU's usual load: the watch samples of its last five to ten minutes. */
#pragma once

#include "profile.h"

struct baseline_generation {
	struct profile below_threshold, above_threshold;
	/* Unlike the profiles' times, these include what the size limit has evicted. */
	uint64_t total_ns, below_threshold_ns;
};

/* All zeroes is empty. */
struct baseline {
	struct baseline_generation newer, older;
};

/*
 * Adds `duration_ns` of watched time, and returns the profile for the samples of that time.
 * `cpu_count` baselines share the memory limit.
 */
struct profile *baseline_extend(struct baseline *baseline, uint64_t duration_ns,
				bool is_above_threshold, unsigned cpu_count);

/*
 * Adds the stacks to `folded` as its baseline, scaled to `duration_seconds`. Returns false, and
 * adds nothing, if the watched time holds too few samples at `frequency` to compare with.
 */
[[nodiscard]] bool baseline_fold(const struct baseline *baseline, uint64_t frequency,
				 double duration_seconds, struct folding folding,
				 struct folded *folded);
void baseline_release(struct baseline *baseline);
