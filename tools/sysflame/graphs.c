#include "graphs.h"

#include "base/clock.h"
#include "report/flame.h"
#include "report/format.h"
#include "report/pprof.h"

/* IDs after these are only counted, so that the title fits. */
constexpr size_t TITLE_ID_LIMIT = 4;

static void print_ids(FILE *stream, const char *label, const task_ids *ids)
{
	for (size_t i = 0; i < MIN(ids->count, TITLE_ID_LIMIT); i++)
		fprintf(stream, "%s%d", i ? "," : label, ids->items[i]);
	if (ids->count > TITLE_ID_LIMIT)
		fprintf(stream, " and %zu more", ids->count - TITLE_ID_LIMIT);
}

/* Each part starts with ", ". It is empty if every task is selected. */
static char *describe_filter(const struct selection *selection)
{
	char *text;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	print_ids(stream, ", PID ", &selection->processes);
	print_ids(stream, ", TID ", &selection->threads);
	if (selection->follow_children)
		fputs(" with descendants", stream);
	if (selection->comm)
		fprintf(stream, ", comm %s", selection->comm);
	if (selection->cgroup)
		fprintf(stream, ", cgroup %s", selection->cgroup);
	fclose(stream);
	return text;
}

[[nodiscard]] static FILE *open_part(struct capture_files *files, enum part part)
{
	return must(open_memstream(&files->parts[part].data, &files->parts[part].size));
}

static void draw_graph(const struct incident_summary *summary,
		       const struct graph_settings *settings, enum part part,
		       struct capture_files *files)
{
	const struct incident *incident = summary->incident;
	time_t seconds = (time_t)(incident->trigger_unix_ns / SECOND);
	bool is_differential = part == PART_DIFF_SVG;
	struct tm local;
	char date[64];

	strftime(date, sizeof(date), "%F %T %Z", localtime_r(&seconds, &local));

	AUTO_FREE char *cpus = cpus_format(&incident->cpus);
	AUTO_FREE char *filter = describe_filter(settings->selection);
	AUTO_FREE char *peak = format_string(" · peak %.0f%% kernel", incident->peak_percent);
	AUTO_FREE char *title =
		format_string("%s on CPU%s %s%s%s",
			      summary->has_user_stacks ? "Kernel and user time" : "Kernel time",
			      cpus_count(&incident->cpus) > 1 ? "s" : "", cpus, filter,
			      is_differential ? ", against the baseline" : "");
	AUTO_FREE char *subtitle =
		format_string("%s · Linux %s · %s · %s of %s samples, each worth %s%s",
			      settings->host_name, settings->kernel_release, date,
			      format_duration(incident->end_ns - incident->start_ns).text,
			      settings->source, format_duration(SECOND / summary->frequency).text,
			      !is_differential && incident->peak_percent > 0 ? peak : "");
	AUTO_FCLOSE FILE *svg = open_part(files, part);
	flame_draw(&summary->folded, &(struct flame_style){ title, subtitle, is_differential },
		   svg);
}

static void write_folded(const struct incident_summary *summary, struct capture_files *files)
{
	AUTO_FCLOSE FILE *stream = open_part(files, PART_FOLDED);

	folded_write(&summary->folded, stream);
}

static void write_pprof(const struct incident_summary *summary, struct capture_files *files)
{
	const struct incident *incident = summary->incident;
	struct pprof_times times = {
		incident->trigger_unix_ns - (incident->trigger_ns - incident->start_ns),
		incident->end_ns - incident->start_ns,
		SECOND / summary->frequency,
	};
	AUTO_FCLOSE FILE *stream = open_part(files, PART_PPROF);

	pprof_write(&summary->folded, times, stream);
}

struct capture_files graphs_render(const struct incident_summary *summary,
				   const struct graph_settings *settings)
{
	struct capture_files files = { .unix_ns = summary->incident->trigger_unix_ns,
				       .is_first_in_series =
					       summary->incident->is_first_in_series };

	if (folded_total(&summary->folded) == 0)
		return files;
	write_folded(summary, &files);
	draw_graph(summary, settings, PART_SVG, &files);
	if (summary->has_baseline)
		draw_graph(summary, settings, PART_DIFF_SVG, &files);
	if (settings->has_pprof)
		write_pprof(summary, &files);
	return files;
}
