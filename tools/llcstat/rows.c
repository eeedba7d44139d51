#include "rows.h"

#include <inttypes.h>

void rows_add(struct row **rows, struct aggregation_key key, const struct aggregation_value *value,
	      bool scaled)
{
	struct row *row = HASHED_ENSURE(*rows, &key);

	for (size_t counter = 0; counter < COUNTERS; counter++)
		row->counts[counter] += value->counts[counter];
	row->scaled |= scaled;
	keep_newer_name(&row->name, &value->name);
}

unsigned rows_scale(struct row *rows, const struct counter_times *times, unsigned cpu_count)
{
	unsigned not_counted = 0;

	FOR_EACH_HASHED (row, rows) {
		struct counter_times time = times[row->key.cpu];

		if (time.running_ns >= time.enabled_ns)
			continue;
		row->scaled = true;
		for (size_t counter = 0; counter < COUNTERS && time.running_ns; counter++)
			row->counts[counter] =
				(uint64_t)((double)row->counts[counter] * (double)time.enabled_ns /
						   (double)time.running_ns +
					   0.5);
	}
	for (unsigned cpu = 0; cpu < cpu_count; cpu++)
		not_counted += times[cpu].enabled_ns && !times[cpu].running_ns;
	return not_counted;
}

void rows_merge_cpus(struct row **rows)
{
	struct row *merged = nullptr;

	FOR_EACH_HASHED (row, *rows) {
		struct aggregation_value sums = { .name = row->name };

		memcpy(sums.counts, row->counts, sizeof(sums.counts));
		rows_add(&merged, (struct aggregation_key){ row->key.identity, ALL_CPUS }, &sums,
			 row->scaled);
	}
	HASHED_FREE(*rows);
	*rows = merged;
}

struct row rows_total(struct row *rows)
{
	struct row total = {};

	FOR_EACH_HASHED (row, rows) {
		total.counts[REFERENCES] += row->counts[REFERENCES];
		total.counts[MISSES] += row->counts[MISSES];
		total.scaled |= row->scaled;
	}
	return total;
}

/* The two counters are separate events, and on some CPUs misses include what references do not. */
static struct phrase format_hit_rate(const struct row *row)
{
	uint64_t references = row->counts[REFERENCES];
	struct phrase phrase = { "-" };

	if (references)
		snprintf(phrase.text, sizeof(phrase.text), "%.2f%%",
			 100 * (double)(references - MIN(row->counts[MISSES], references)) /
				 (double)references);
	return phrase;
}

static void end_json_record(struct json *json, const struct row *row)
{
	json_number(json, "references", row->counts[REFERENCES]);
	json_number(json, "misses", row->counts[MISSES]);
	json_bool(json, "scaled", row->scaled);
	json_end_record(json);
}

static void print_row(struct report *report, const struct row *row, struct layout layout,
		      uint64_t time_ns)
{
	if (report->as_json) {
		report_begin_record(report, "task", time_ns);
		json_id(&report->json, "pid", row->key.identity.ids.pid);
		if (layout.per_thread)
			json_id(&report->json, "tid", row->key.identity.ids.tid);
		json_number(&report->json, "cpu",
			    row->key.cpu == ALL_CPUS ? UNKNOWN : row->key.cpu);
		json_chars(&report->json, "comm", row->name.comm, COMM_SIZE);
		end_json_record(&report->json, row);
		return;
	}
	fprintf(report->out, "%-8s ", format_id(row->key.identity.ids.pid).text);
	if (layout.per_thread)
		fprintf(report->out, "%-8s ", format_id(row->key.identity.ids.tid).text);
	fprintf(report->out, "%-16s ", format_comm(row->name.comm).text);
	if (row->key.cpu == ALL_CPUS)
		fputs("all ", report->out);
	else
		fprintf(report->out, "%-4llu", row->key.cpu);
	fprintf(report->out, " %12" PRIu64 " %12" PRIu64 " %7s%s\n", row->counts[REFERENCES],
		row->counts[MISSES], format_hit_rate(row).text, row->scaled ? " ~" : "");
}

static int most_misses_first(const struct row *a, const struct row *b)
{
	return COMPARE(b->counts[MISSES], a->counts[MISSES])
		       ?: COMPARE(b->counts[REFERENCES], a->counts[REFERENCES]);
}

void rows_print(struct report *report, struct row **rows, struct layout layout, bool is_complete,
		uint64_t time_ns)
{
	struct row total = rows_total(*rows);
	/* All the events may have been on the CPUs that did not count. */
	bool is_unknown = !is_complete && !*rows;
	uint64_t printed = 0;

	if (is_unknown)
		total.counts[REFERENCES] = total.counts[MISSES] = UNKNOWN;
	HASH_SORT(*rows, most_misses_first);
	if (!report->as_json && report->is_periodic)
		fprintf(report->out, "\n%s\n",
			format_time_of_day(report_get_unix_ns(report, time_ns)).text);
	if (!report->as_json)
		fprintf(report->out,
			"PID      %sNAME             CPU     REFERENCE         MISS    HIT%%\n",
			layout.per_thread ? "TID      " : "");
	FOR_EACH_HASHED (row, *rows) {
		print_row(report, row, layout, time_ns);
		if (++printed == layout.top)
			break;
	}

	if (report->as_json) {
		report_begin_record(report, "total", time_ns);
		end_json_record(&report->json, &total);
		return;
	}
	if (is_unknown) {
		fputs("Total References: - Total Misses: - Hit Rate: -\n", report->out);
		return;
	}
	if (total.scaled)
		fputs("~ scaled up: the counter shared the PMU with other users\n", report->out);
	fprintf(report->out,
		"Total References: %" PRIu64 " Total Misses: %" PRIu64 " Hit Rate: %s\n",
		total.counts[REFERENCES], total.counts[MISSES], format_hit_rate(&total).text);
}
