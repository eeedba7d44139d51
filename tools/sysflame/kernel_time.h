/* The share of a CPU's time that the threshold is checked against. */
#pragma once

#include "load.h"
#include "samples.h"

struct threshold {
	double percent;
	uint64_t interval_ns;
};

struct kernel_share {
	int cpu;
	double percent;
};

typedef ARRAY_OF(struct kernel_share) kernel_shares;

/*
 * The kernel time in `load`, and the interrupt time that only `samples` show, whichever tasks are
 * selected. It is a share of the whole interval even if `load` is shorter, so that one tick is no
 * spike. Negative for a CPU that is offline.
 */
double kernel_time_get_percent(struct cpu_load load, const struct sample_list *samples,
			       struct threshold threshold, struct stack_names *names);
