/* For --bench: moves the calling thread between CPUs. */
#pragma once

#include "base/memory.h"
#include "system/cpus.h"

struct mover {
	uint64_t rounds;
	uint64_t working_set; /* in bytes; may be 0 */
	volatile uint64_t *memory;
	ARRAY_OF(int64_t) refills; /* one for each round of the current pair so far */
};

/* The CPUs that the calling thread may use. */
[[nodiscard]] bool mover_allowed_cpus(struct cpus *cpus);
[[nodiscard]] bool mover_pin(int cpu);

/*
 * Runs the pair's remaining rounds until `deadline_ns`, and at least one. Starts and ends on
 * `from`.
 */
[[nodiscard]] bool mover_run_rounds(struct mover *mover, int from, int to, uint64_t deadline_ns);
/* Returns the median cache refill of the rounds so far, of which there must be one, and resets
 * them. */
uint64_t mover_finish_pair(struct mover *mover);
void mover_release(struct mover *mover);
