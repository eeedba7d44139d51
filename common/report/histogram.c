#include "report/histogram.h"

#include <inttypes.h>
#include <string.h>

#include "include/bins.h"
#include "report/format.h"

uint64_t histogram_bin_low_ns(uint32_t bin)
{
	uint32_t shift = MAX(bin >> BIN_PRECISION_BITS, 1) - 1;

	return (uint64_t)(bin - (shift << BIN_PRECISION_BITS)) << shift;
}

void histogram_add_cell(struct histogram *histogram, struct histogram_cell cell)
{
	size_t low = 0, high = histogram->cells.count;

	histogram->count += cell.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		struct histogram_cell *existing = &histogram->cells.items[middle];

		if (existing->low_ns == cell.low_ns) {
			existing->count += cell.count;
			return;
		}
		if (existing->low_ns < cell.low_ns)
			low = middle + 1;
		else
			high = middle;
	}

	const struct histogram_cell *last = APPEND(histogram->cells, cell);
	struct histogram_cell *place = &histogram->cells.items[low];
	memmove(place + 1, place, (size_t)(last - place) * sizeof(cell));
	*place = cell;
}

void histogram_add_sums(struct histogram *histogram, uint64_t total_ns, uint64_t max_ns)
{
	histogram->total_ns += total_ns;
	histogram->max_ns = MAX(histogram->max_ns, max_ns);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	FOR_EACH (cell, from->cells)
		histogram_add_cell(into, *cell);
	histogram_add_sums(into, from->total_ns, from->max_ns);
}

void histogram_release(struct histogram *histogram)
{
	free(histogram->cells.items);
	*histogram = (struct histogram){};
}

uint64_t mean_of(uint64_t total, uint64_t count)
{
	return count ? (total + count / 2) / count : UNKNOWN;
}

uint64_t histogram_mean(const struct histogram *histogram)
{
	return mean_of(histogram->total_ns, histogram->count);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = howmany(histogram->count * percent, 100), seen = 0;

	FOR_EACH (cell, histogram->cells) {
		seen += cell->count;
		if (seen < rank)
			continue;
		if (rank == histogram->count)
			return histogram->max_ns;

		uint32_t bin = bin_of(cell->low_ns);
		uint64_t middle = (histogram_bin_low_ns(bin) + histogram_bin_low_ns(bin + 1)) / 2;
		return MIN(middle, histogram->max_ns);
	}
	return UNKNOWN;
}

void histogram_print_log2(FILE *stream, const char *unit, const uint64_t *counts, size_t row_count)
{
	uint64_t largest = 0;

	while (row_count && !counts[row_count - 1])
		row_count--;
	if (!row_count)
		return;
	for (size_t row = 0; row < row_count; row++)
		largest = MAX(largest, counts[row]);

	/* Past 32 bits the bounds take more room, and the bar less. */
	bool wide = row_count > 32;
	int digits = wide ? 20 : 10;
	fprintf(stream, "%*s%-*s : count     distribution\n", wide ? 15 : 5, "", digits + 9, unit);
	for (size_t row = 0; row < row_count; row++) {
		uint64_t low = UINT64_C(1) << row;

		fprintf(stream, "%*" PRIu64 " -> %-*" PRIu64 " : %-8" PRIu64 " |", digits,
			row ? low : 0, digits, low + (low - 1), counts[row]);
		print_bar(stream, counts[row], largest, wide ? 20 : 40, '*');
		fputs("|\n", stream);
	}
}
