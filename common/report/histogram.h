/* Durations, counted in the bins of programs/include/bins.h or in finer cells. It is sparse. */
#pragma once

#include "base/memory.h"
#include "report/json.h"

struct histogram_cell {
	uint64_t low_ns; /* the shortest duration that falls in it */
	uint64_t count;
};

/* All zeroes is an empty one. */
struct histogram {
	uint64_t count, total_ns, max_ns;
	ARRAY_OF(struct histogram_cell) cells; /* shortest first */
};

uint64_t histogram_bin_low_ns(uint32_t bin);

void histogram_add_cell(struct histogram *histogram, struct histogram_cell cell);
void histogram_add_sums(struct histogram *histogram, uint64_t total_ns, uint64_t max_ns);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_release(struct histogram *histogram);

/* Both are UNKNOWN if it is empty. A percentile is within 3.2% of the true one. */
uint64_t histogram_mean(const struct histogram *histogram);
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* total / count, rounded, or UNKNOWN. */
uint64_t mean_of(uint64_t total, uint64_t count);

/* BCC's power-of-two table, column for column. Row 0 is "0 -> 1", and row N starts at 2^N. */
void histogram_print_log2(FILE *stream, const char *unit, const uint64_t *counts, size_t row_count);
