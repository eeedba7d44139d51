/* Stacks in pprof's format: a gzipped protocol buffer, as its profile.proto defines it. */
#pragma once

#include "report/folded.h"

struct pprof_times {
	uint64_t start_unix_ns, duration_ns;
	uint64_t period_ns; /* what a count of 1 stands for */
};

/* The counts must be whole. */
void pprof_write(const struct folded *folded, struct pprof_times times, FILE *stream);
