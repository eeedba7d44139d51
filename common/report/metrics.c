#include "report/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "include/bins.h"

constexpr uint64_t FIRST_BOUND_NS = UINT64_C(1) << 8;
constexpr uint64_t LAST_BOUND_NS = UINT64_C(1) << 35;

void metrics_describe(FILE *stream, const char *name, const char *type, const char *help)
{
	fprintf(stream, "# HELP hotprobe_%s %s\n# TYPE hotprobe_%s %s\n", name, help, name, type);
}

static void print_label(FILE *stream, bool first, const char *name, const char *value)
{
	AUTO_FREE char *printable = must(strdup(value));

	text_make_printable(printable, "");
	fprintf(stream, "%c%s=\"", first ? '{' : ',', name);
	for (const char *byte = printable; *byte; byte++)
		fprintf(stream, *byte == '"' || *byte == '\\' ? "\\%c" : "%c", *byte);
	fputc('"', stream);
}

static void print_series(FILE *stream, const char *name, const char *suffix,
			 const char *const *labels, const char *bound)
{
	bool first = true;

	fprintf(stream, "hotprobe_%s%s", name, suffix);
	for (; labels && *labels; labels += 2, first = false)
		print_label(stream, first, labels[0], labels[1]);
	if (bound)
		print_label(stream, first, "le", bound);
	fputs(first && !bound ? " " : "} ", stream);
}

static char *format_seconds(uint64_t ns)
{
	return format_string("%" PRIu64 ".%09" PRIu64, ns / SECOND, ns % SECOND);
}

void metrics_count(FILE *stream, const char *name, const char *const *labels, uint64_t count)
{
	print_series(stream, name, "", labels, nullptr);
	fprintf(stream, "%" PRIu64 "\n", count);
}

void metrics_seconds(FILE *stream, const char *name, const char *const *labels, uint64_t ns)
{
	AUTO_FREE char *seconds = format_seconds(ns);

	print_series(stream, name, "", labels, nullptr);
	fprintf(stream, "%s\n", seconds);
}

void metrics_ratio(FILE *stream, const char *name, const char *const *labels, double ratio)
{
	print_series(stream, name, "", labels, nullptr);
	fprintf(stream, "%.4f\n", ratio);
}

void metrics_histogram(FILE *stream, const char *name, const char *const *labels,
		       const struct histogram *histogram, unsigned buckets_per_doubling)
{
	AUTO_FREE char *sum = format_string("%s_sum", name);
	AUTO_FREE char *count = format_string("%s_count", name);
	uint64_t below = 0;
	size_t cell = 0;

	/* Each bound is the edge of a bin, so the counts are exact. */
	for (uint32_t bin = bin_of(FIRST_BOUND_NS); bin <= bin_of(LAST_BOUND_NS);
	     bin += (1U << BIN_PRECISION_BITS) / buckets_per_doubling) {
		uint64_t bound_ns = histogram_bin_low_ns(bin);
		AUTO_FREE char *bound = format_seconds(bound_ns);

		while (cell < histogram->cells.count &&
		       histogram->cells.items[cell].low_ns < bound_ns)
			below += histogram->cells.items[cell++].count;
		print_series(stream, name, "_bucket", labels, bound);
		fprintf(stream, "%" PRIu64 "\n", below);
	}
	print_series(stream, name, "_bucket", labels, "+Inf");
	fprintf(stream, "%" PRIu64 "\n", histogram->count);
	metrics_seconds(stream, sum, labels, histogram->total_ns);
	metrics_count(stream, count, labels, histogram->count);
}
