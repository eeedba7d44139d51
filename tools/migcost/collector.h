/* Attaches migcost's program, and turns its maps into costs. */
#pragma once

#include "command/command.h"

#include "matrix.h"

struct collector {
	/* For the caller to set. */
	const struct cpus *cpu_lists; /* indexed by LIST_FROM and LIST_TO */
	bool keeps_pair_percentiles, keeps_matrix;
	/* If set, only the migrations from `counted_source` count. */
	bool has_counted_source;
	int counted_source;

	bool times_resume;
	struct topology *topology;
	/* Since the caller last released them. */
	struct costs costs;
	/* Over the whole run. */
	struct matrix matrix;

	struct aggregation *aggregation;
	int untimed_moves;
	uint64_t untimed_total;
};

[[nodiscard]] bool collector_start(struct collector *collector, struct run *run);
void collector_release(struct collector *collector);

/* Adds all that has happened so far to `costs` and `matrix`. */
[[nodiscard]] bool collector_collect(struct collector *collector);
