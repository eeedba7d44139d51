#include "table.h"

#include <inttypes.h>

/* With more rows than this, the table folds them into distances and lists only the costliest. */
constexpr int PAIR_ROW_LIMIT = 24;
constexpr int COSTLIEST_PAIRS = 10;

static uint64_t mean_leave(const struct cost *cost)
{
	return mean_of(cost->phases.leave_ns, cost->phases.split_count);
}

static uint64_t mean_arrive(const struct cost *cost)
{
	return mean_of(cost->phases.arrive_ns, cost->phases.split_count);
}

static uint64_t mean_resume(const struct cost *cost)
{
	return mean_of(cost->phases.resume_ns, cost->phases.resume_count);
}

static void end_json_record(struct json *json, const struct cost *cost)
{
	const struct histogram *histogram = &cost->histogram;

	json_number(json, "count", histogram->count);
	json_number(json, "mean_ns", histogram_mean(histogram));
	json_number(json, "p50_ns", histogram_percentile(histogram, 50));
	json_number(json, "p99_ns", histogram_percentile(histogram, 99));
	json_number(json, "max_ns", histogram->max_ns);
	json_number(json, "leave_ns", mean_leave(cost));
	json_number(json, "arrive_ns", mean_arrive(cost));
	json_number(json, "resume_ns", mean_resume(cost));
	json_number(json, "in_to_in_ns",
		    mean_of(cost->phases.in_to_in_ns, cost->phases.in_to_in_count));
	json_end_record(json);
}

static void print_row(FILE *out, const char *cpus, const char *distance, const char *kind,
		      const struct cost *cost)
{
	const struct histogram *histogram = &cost->histogram;
	const uint64_t times[] = {
		histogram_mean(histogram),
		histogram_percentile(histogram, 50),
		histogram_percentile(histogram, 99),
		histogram->max_ns,
		mean_leave(cost),
		mean_arrive(cost),
		mean_resume(cost),
	};

	fprintf(out, "%-10s %-10s %-7s %8" PRIu64, cpus, distance, kind, histogram->count);
	for (size_t i = 0; i < countof(times); i++)
		fprintf(out, " %8s", format_duration(times[i]).text);
	fputc('\n', out);
}

static void print_pair(struct report *report, const struct pair *pair, uint64_t time_ns)
{
	if (!report->as_json) {
		AUTO_FREE char *cpus = format_string("%d -> %d", pair->key.from, pair->key.to);

		print_row(report->out, cpus, distance_phrase(pair->distance),
			  kind_name(pair->key.kind), &pair->cost);
		return;
	}
	report_begin_record(report, "migrations", time_ns);
	json_number(&report->json, "from", pair->key.from);
	json_number(&report->json, "to", pair->key.to);
	json_string(&report->json, "kind", kind_name(pair->key.kind));
	json_string(&report->json, "distance", distance_name(pair->distance));
	end_json_record(&report->json, &pair->cost);
}

static void print_distances(struct report *report, const struct costs *costs, uint64_t time_ns)
{
	for (enum distance distance = 0; distance < DISTANCE_COUNT; distance++) {
		for (enum kind kind = 0; kind < MOVE_KINDS; kind++) {
			const struct cost *cost = &costs->by_distance[distance][kind];

			if (cost->histogram.count && !report->as_json) {
				print_row(report->out, "any", distance_phrase(distance),
					  kind_name(kind), cost);
			} else if (cost->histogram.count) {
				report_begin_record(report, "distance", time_ns);
				json_string(&report->json, "kind", kind_name(kind));
				json_string(&report->json, "distance", distance_name(distance));
				end_json_record(&report->json, cost);
			}
		}
	}
}

static int by_cpus(const struct pair *a, const struct pair *b)
{
	return COMPARE(a->key.from, b->key.from) ?: COMPARE(a->key.to, b->key.to) ?:
	       COMPARE(a->key.kind, b->key.kind);
}

static int costliest_first(const struct pair *a, const struct pair *b)
{
	return COMPARE(b->cost.histogram.total_ns, a->cost.histogram.total_ns) ?: by_cpus(a, b);
}

static void print_pairs(struct report *report, const struct costs *costs, size_t limit,
			uint64_t time_ns)
{
	for (const struct pair *pair = costs->pairs; pair && limit; pair = pair->hh.next, limit--)
		print_pair(report, pair, time_ns);
}

static void print_text(struct report *report, struct costs *costs, uint64_t time_ns)
{
	unsigned rows = HASH_COUNT(costs->pairs);

	fputc('\n', report->out);
	if (report->is_periodic)
		fprintf(report->out, "%s\n",
			format_time_of_day(report_get_unix_ns(report, time_ns)).text);
	if (rows == 0) {
		fputs("No migrations.\n", report->out);
		return;
	}
	fprintf(report->out, "%-10s %-10s %-7s %8s %8s %8s %8s %8s %8s %8s %8s\n", "FROM -> TO",
		"DISTANCE", "KIND", "COUNT", "MEAN", "P50", "P99", "MAX", "LEAVE", "ARRIVE",
		"RESUME");
	if (rows > PAIR_ROW_LIMIT)
		print_distances(report, costs, time_ns);
	else
		print_pairs(report, costs, rows, time_ns);
	if (rows > 1)
		print_row(report->out, "all moves", "", "", &costs->moved);
	if (costs->stayed.histogram.count)
		print_row(report->out, "control", "same CPU", kind_name(KIND_STAYED),
			  &costs->stayed);
	if (rows > PAIR_ROW_LIMIT) {
		fprintf(report->out, "The %d of %u pairs and kinds that cost most in total:\n",
			COSTLIEST_PAIRS, rows);
		HASH_SORT(costs->pairs, costliest_first);
		print_pairs(report, costs, COSTLIEST_PAIRS, time_ns);
	}
}

void table_print(struct report *report, struct costs *costs, uint64_t time_ns)
{
	HASH_SORT(costs->pairs, by_cpus);
	if (!report->as_json) {
		print_text(report, costs, time_ns);
		if (costs->untimed_move_count)
			fprintf(report->out,
				"Not timed: %" PRIu64 " moves of threads that had not run yet, or "
				"were moved again before they ran.\n",
				costs->untimed_move_count);
		return;
	}
	print_pairs(report, costs, SIZE_MAX, time_ns);
	print_distances(report, costs, time_ns);
	if (costs->untimed_move_count) {
		report_begin_record(report, "untimed", time_ns);
		json_number(&report->json, "count", costs->untimed_move_count);
		json_end_record(&report->json);
	}
	if (costs->stayed.histogram.count) {
		report_begin_record(report, "stayed", time_ns);
		end_json_record(&report->json, &costs->stayed);
	}
}
