#include "rows.h"

#include <inttypes.h>

#include "base/clock.h"
#include "report/format.h"

constexpr int BAR_WIDTH = 40;

const char *reason_name(enum reason reason)
{
	return reason == REASON_BLOCKED ? "blocked" : "preempted";
}

void rows_free(struct row **rows)
{
	FOR_EACH_HASHED (row, *rows)
		histogram_release(&row->histogram);
	HASHED_FREE(*rows);
}

struct buckets {
	uint64_t counts[BUCKET_LIMIT];
	size_t used; /* how many to show */
};

static struct buckets buckets_of(const struct view *view, const struct row *row)
{
	struct buckets buckets = { .used = view->log2_unit_ns ? 0 : DECADE_COUNT };

	FOR_EACH (cell, row->histogram.cells) {
		size_t bucket = bucket_of(cell->low_ns, view->log2_unit_ns);

		buckets.counts[bucket] += cell->count;
		buckets.used = MAX(buckets.used, bucket + 1);
	}
	return buckets;
}

static uint64_t bucket_low_ns(const struct view *view, size_t bucket)
{
	uint64_t decade = MICROSECOND;

	if (bucket == 0)
		return 0;
	if (view->log2_unit_ns)
		return view->log2_unit_ns << bucket;
	if (bucket == DECADE_COUNT)
		return UNKNOWN;
	while (--bucket)
		decade *= 10;
	return decade;
}

static void print_json(struct report *report, const struct view *view, const struct row *row,
		       uint64_t from_ns, uint64_t to_ns)
{
	const struct histogram *histogram = &row->histogram;
	struct buckets buckets = buckets_of(view, row);
	struct json *json = &report->json;

	report_begin_record(report, "histogram", to_ns);
	json_number(json, "interval_ns", to_ns - from_ns);
	if (view->split != SPLIT_NONE) {
		json_id(json, "pid", row->key.identity.ids.pid);
		if (view->split == SPLIT_THREAD)
			json_id(json, "tid", row->key.identity.ids.tid);
		json_chars(json, "comm", row->name.comm, COMM_SIZE);
	}
	if (view->by_reason)
		json_string(json, "reason", reason_name((enum reason)row->key.reason));
	json_number(json, "count", histogram->count);
	json_number(json, "total_ns", histogram->total_ns);
	json_number(json, "p50_ns", histogram_percentile(histogram, 50));
	json_number(json, "p90_ns", histogram_percentile(histogram, 90));
	json_number(json, "p99_ns", histogram_percentile(histogram, 99));
	json_number(json, "max_ns", histogram_percentile(histogram, 100));
	json_number(json, "unfinished", row->unfinished);
	json_number(json, "unfinished_max_ns",
		    row->unfinished ? row->longest_unfinished_ns : UNKNOWN);
	json_begin_array(json, "buckets");
	for (size_t i = 0; i < buckets.used; i++) {
		json_begin_object(json, nullptr);
		json_number(json, "min_ns", bucket_low_ns(view, i));
		json_number(json, "max_ns", bucket_low_ns(view, i + 1));
		json_number(json, "count", buckets.counts[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_record(json);
}

static void print_raw(FILE *out, const struct buckets *buckets)
{
	for (size_t i = 0; i < buckets->used; i++)
		fprintf(out, "%s%" PRIu64, i ? ", " : "[", buckets->counts[i]);
	fputs("]\n", out);
}

static void print_decades(FILE *out, const struct view *view, const struct buckets *buckets)
{
	static const char *const titles[] = {
		[MEASURE_ON_CPU] = "on a CPU",
		[MEASURE_OFF_CPU] = "off the CPU",
		[MEASURE_RUN_QUEUE] = "waiting",
	};
	static const char *const labels[DECADE_COUNT] = {
		"under 1 us",   "1 us - 10 us",   "10 us - 100 us", "100 us - 1 ms",
		"1 ms - 10 ms", "10 ms - 100 ms", "100 ms - 1 s",   "1 s and more",
	};
	uint64_t largest = 0;

	for (size_t i = 0; i < DECADE_COUNT; i++)
		largest = MAX(largest, buckets->counts[i]);
	fprintf(out, "  %-16s %10s\n", titles[view->measure], "count");
	for (size_t i = 0; i < DECADE_COUNT; i++) {
		fprintf(out, "  %-16s %10" PRIu64 " |", labels[i], buckets->counts[i]);
		print_bar(out, buckets->counts[i], largest, BAR_WIDTH, '#');
		fputs("|\n", out);
	}
}

static void print_statistics(FILE *out, const struct histogram *histogram)
{
	fprintf(out, "  count %" PRIu64, histogram->count);
	if (histogram->count)
		fprintf(out, ", mean %s, p50 %s, p90 %s, p99 %s, max %s",
			format_duration(histogram_mean(histogram)).text,
			format_duration(histogram_percentile(histogram, 50)).text,
			format_duration(histogram_percentile(histogram, 90)).text,
			format_duration(histogram_percentile(histogram, 99)).text,
			format_duration(histogram->max_ns).text);
	fputc('\n', out);
}

static void print_heading(FILE *out, const struct view *view, const struct row *row)
{
	bool of_thread = view->split == SPLIT_THREAD;

	fputc('\n', out);
	if (view->split != SPLIT_NONE)
		fprintf(out, "%s = %s %s%s", of_thread ? "tid" : "pid",
			format_id(of_thread ? row->key.identity.ids.tid : row->key.identity.ids.pid)
				.text,
			format_comm(row->name.comm).text, view->by_reason ? ", " : "\n");
	if (view->by_reason)
		fprintf(out, "reason = %s\n", reason_name((enum reason)row->key.reason));
}

static void print_text(FILE *out, const struct view *view, const struct row *row)
{
	const struct histogram *histogram = &row->histogram;
	const char *unit = view->log2_unit_ns == MILLISECOND ? "msecs" : "usecs";
	uint64_t unit_ns = MAX(view->log2_unit_ns, MICROSECOND);
	struct buckets buckets = buckets_of(view, row);

	if (view->raw) {
		print_raw(out, &buckets);
		return;
	}
	print_heading(out, view, row);
	if (view->log2_unit_ns) {
		histogram_print_log2(out, unit, buckets.counts, buckets.used);
	} else {
		/* Most of a machine's tasks sleep throughout, and have only an unfinished interval.
		 */
		if (histogram->count || view->split == SPLIT_NONE)
			print_decades(out, view, &buckets);
		print_statistics(out, histogram);
	}
	if (view->extension && histogram->count)
		fprintf(out, "\navg = %" PRIu64 " %s, total: %" PRIu64 " %s, count: %" PRIu64 "\n",
			histogram_mean(histogram) / unit_ns, unit, histogram->total_ns / unit_ns,
			unit, histogram->count);
	if (row->unfinished)
		fprintf(out, "  unfinished %" PRIu64 ", the longest %s so far\n", row->unfinished,
			format_duration(row->longest_unfinished_ns).text);
}

static int most_time_first(const struct row *a, const struct row *b)
{
	return COMPARE(b->histogram.total_ns + b->longest_unfinished_ns,
		       a->histogram.total_ns + a->longest_unfinished_ns);
}

void rows_print(struct report *report, const struct view *view, struct row **rows, uint64_t from_ns,
		uint64_t to_ns)
{
	if (view->split != SPLIT_NONE)
		HASH_SORT(*rows, most_time_first);
	if (view->timestamp && !report->as_json)
		fprintf(report->out, view->raw ? "%s " : "\n%s",
			format_time_of_day(report_get_unix_ns(report, to_ns)).text);
	FOR_EACH_HASHED (row, *rows) {
		if (report->as_json)
			print_json(report, view, row, from_ns, to_ns);
		else
			print_text(report->out, view, row);
	}
}
