/* Derives from a perf event's own count how many times it was due to be sampled. */
#pragma once

#include <stdint.h>

struct overflows {
	uint64_t period;
	/* The event's count at which the last overflow that is accounted for was due. */
	uint64_t due_count;
};

/*
 * For a sample that was taken at `event_count` (0 if it could not be read), after `run_count` runs
 * of the program since the last call, its own included. Returns the overflows without a run.
 */
uint64_t overflows_add_sample(struct overflows *overflows, uint64_t event_count,
			      uint64_t run_count);
/* The same for a reading of the count, with no run since the last call. */
uint64_t overflows_add_reading(struct overflows *overflows, uint64_t event_count);
