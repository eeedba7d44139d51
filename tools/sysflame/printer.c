#include "printer.h"

#include <inttypes.h>

#include "report/format.h"
#include "report/metrics.h"

/* On a larger machine a line shows only the busiest. */
constexpr int CPUS_PER_LINE = 10;

static const char *const class_names[SAMPLE_CLASSES] = {
	[SAMPLE_DRAWN] = "drawn", [SAMPLE_LOST] = "lost",         [SAMPLE_IDLE] = "idle",
	[SAMPLE_USER] = "user",   [SAMPLE_FILTERED] = "filtered",
};

static int compare_busiest_first(const void *left, const void *right)
{
	const struct kernel_share *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: COMPARE(a->cpu, b->cpu);
}

static void print_interval_text(FILE *out, kernel_shares *shares, double threshold_percent,
				uint64_t unix_ns)
{
	double sum = 0;

	if (shares->count > CPUS_PER_LINE)
		SORT(*shares, compare_busiest_first);
	fputs(format_time_of_day(unix_ns).text, out);
	FOR_EACH (share, *shares) {
		sum += share->percent;
		if (share < shares->items + CPUS_PER_LINE)
			fprintf(out, " %3d:%5.1f%c", share->cpu, share->percent,
				share->percent >= threshold_percent ? '*' : ' ');
	}
	if (shares->count > CPUS_PER_LINE)
		fprintf(out, " mean of %zu: %.1f", shares->count, sum / (double)shares->count);
	fputc('\n', out);
}

void printer_print_interval(struct report *report, kernel_shares *shares, double threshold_percent,
			    uint64_t time_ns, uint64_t unix_ns)
{
	struct json *json = &report->json;

	if (!report->as_json) {
		print_interval_text(report->out, shares, threshold_percent, unix_ns);
		return;
	}
	report_begin_record(report, "interval", time_ns);
	json_begin_array(json, "cpus");
	FOR_EACH (share, *shares) {
		json_begin_object(json, nullptr);
		json_number(json, "cpu", (uint64_t)share->cpu);
		json_decimal(json, "percent", share->percent);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_record(json);
}

static void print_findings_json(struct json *json, const char *key, const findings *list,
				bool with_baseline)
{
	json_begin_array(json, key);
	FOR_EACH (finding, *list) {
		json_begin_object(json, nullptr);
		json_string(json, "name", finding->name);
		json_number(json, "samples", (uint64_t)finding->count);
		if (with_baseline)
			json_decimal(json, "baseline", finding->baseline);
		json_end_object(json);
	}
	json_end_array(json);
}

static void print_incident_json(struct report *report, const struct incident_summary *summary,
				const struct capture_files *files)
{
	static const char *const part_keys[PARTS] = { "svg", "folded", "diff_svg", "pprof" };
	const struct incident *incident = summary->incident;
	struct json *json = &report->json;

	report_begin_record(report, "incident", incident->end_ns);
	json_number(json, "start_ns", incident->start_ns);
	json_begin_array(json, "cpus");
	FOR_EACH_CPU (cpu, &incident->cpus)
		json_number(json, nullptr, (uint64_t)cpu);
	json_end_array(json);
	json_number(json, "samples", (uint64_t)folded_total(&summary->folded));
	for (size_t part = 0; part < PARTS; part++)
		json_string(json, part_keys[part], files->parts[part].path);
	json_number(json, "taken", summary->taken_count);
	for (size_t i = 0; i < SAMPLE_CLASSES; i++)
		json_number(json, class_names[i], summary->class_counts[i]);
	json_bool(json, "has_baseline", summary->has_baseline);
	print_findings_json(json, "functions", &summary->functions, true);
	print_findings_json(json, "tasks", &summary->tasks, false);
	json_end_record(json);
}

static void print_sample_counts(FILE *out, const struct incident_summary *summary)
{
	const struct incident *incident = summary->incident;
	AUTO_FREE char *cpus = cpus_format(&incident->cpus);

	fprintf(out, "Captured %s on CPU %s: %" PRIu64 " samples",
		format_duration(incident->end_ns - incident->start_ns).text, cpus,
		summary->taken_count);
	for (size_t i = 0; i < SAMPLE_CLASSES; i++) {
		if (i == SAMPLE_DRAWN || summary->class_counts[i])
			fprintf(out, "%s %" PRIu64 " %s", i == SAMPLE_DRAWN ? ";" : ",",
				summary->class_counts[i], class_names[i]);
	}
	fputc('\n', out);
}

static void print_functions(FILE *out, const struct incident_summary *summary)
{
	double percent_per_count =
		100 / (summary->incident->profile.cpu_seconds * (double)summary->frequency);

	if (summary->functions.count)
		fprintf(out, "  %7s %7s  FUNCTIONS THAT %s\n", "CPU%", "BASE%",
			summary->has_baseline ? "GREW MOST" : "RAN MOST (no baseline)");
	FOR_EACH (function, summary->functions) {
		AUTO_FREE char *baseline =
			format_string("%.1f", function->baseline * percent_per_count);

		fprintf(out, "  %7.1f %7s  %s\n", function->count * percent_per_count,
			summary->has_baseline ? baseline : "-", function->name);
	}
}

static void print_incident_text(FILE *out, const struct incident_summary *summary,
				const struct capture_files *files)
{
	double total = folded_total(&summary->folded);

	print_sample_counts(out, summary);
	if (total == 0) {
		fputs("  No graph was written, since there are no stacks to draw.\n", out);
		return;
	}
	print_functions(out, summary);
	FOR_EACH (task, summary->tasks) {
		if (task == summary->tasks.items || task->count >= total / 100)
			fprintf(out, "%s%s %.0f%%",
				task == summary->tasks.items ? "  Tasks: " : ", ", task->name,
				100 * task->count / total);
	}
	fputs(summary->tasks.count ? "\n" : "", out);
	for (size_t part = 0; part < PARTS; part++) {
		const char *path = files->parts[part].path;

		if (path) {
			fputs("  Wrote ", out);
			print_printable(out, path, strlen(path));
			fputc('\n', out);
		}
	}
}

void printer_print_incident(struct report *report, const struct incident_summary *summary,
			    const struct capture_files *files)
{
	if (report->as_json)
		print_incident_json(report, summary, files);
	else
		print_incident_text(report->out, summary, files);
}

void printer_write_metrics(FILE *stream, const kernel_shares *shares, uint64_t incident_count)
{
	metrics_describe(stream, "sysflame_incidents_total", "counter", "Captures completed.");
	metrics_count(stream, "sysflame_incidents_total", nullptr, incident_count);
	metrics_describe(stream, "sysflame_kernel_ratio", "gauge",
			 "A CPU's share of kernel time over the last interval.");
	FOR_EACH (share, *shares) {
		AUTO_FREE char *cpu = format_string("%d", share->cpu);

		metrics_ratio(stream, "sysflame_kernel_ratio", LABELS("cpu", cpu),
			      share->percent / 100);
	}
}
