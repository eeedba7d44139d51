#include "command/records.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "report/metrics.h"

constexpr int JSON_SCHEMA = 1;

void run_mark_start(struct run *run)
{
	run->report.start_ns = monotonic_ns();
	run->report.start_unix_ns = clock_ns(CLOCK_REALTIME);
}

void records_print_start(struct run *run, const struct command *command)
{
	struct json *json = &run->report.json;
	struct utsname kernel;

	if (!run->report.as_json) {
		command->announce(run);
		return;
	}
	uname(&kernel);
	report_begin_record(&run->report, "start", run->report.start_ns);
	json_number(json, "unix_ns", run->report.start_unix_ns);
	json_string(json, "tool", command->program ? command->usage.name : "hotprobe");
	json_number(json, "schema", JSON_SCHEMA);
	json_string(json, "kernel", kernel.release);
	json_string(json, "headers", headers_source_name(run->compiling.headers->source));
	json_bool(json, "cached", run->cached);
	command->announce(run);
	json_end_record(json);
}

/* Of the events since the last report; empty for a cause that has no total. */
static char *describe_share(uint64_t count, uint64_t total)
{
	double percent = 100 * (double)count / (double)MAX(total, count);

	if (!total)
		return format_string("%s", "");
	return percent < 0.001 ? format_string(": under 0.001%% of %" PRIu64, total)
			       : format_string(": %.3g%% of %" PRIu64, percent, total);
}

void records_print_losses(struct run *run, const struct losses *total, struct losses *shown)
{
	for (enum loss cause = 0; !run->report.as_json && cause < LOSS_CAUSES; cause++) {
		uint64_t count = total->counts[cause] - shown->counts[cause];

		if (!count)
			continue;

		AUTO_FREE char *share = describe_share(
			count, losses_get_total(total, cause) - losses_get_total(shown, cause));
		if (run->bare_text)
			log_message("lost %" PRIu64 " %s%s", count, loss_explanation(cause), share);
		else
			fprintf(run->report.out, "Lost %" PRIu64 " %s (%s)%s\n", count,
				loss_explanation(cause), loss_name(cause), share);
	}
	*shown = *total;
}

void records_print_left_out(struct run *run, size_t process_count)
{
	AUTO_FREE char *note = format_string(
		"Left out %zu descendant process%s; --children traces %s too", process_count,
		process_count == 1 ? "" : "es", process_count == 1 ? "it" : "them");

	if (process_count && run->bare_text)
		log_message("%s", note);
	else if (process_count)
		fprintf(run->report.out, "%s.\n", note);
}

void records_print_end(struct run *run, const struct losses *total, uint64_t end_ns)
{
	struct json *json = &run->report.json;

	if (!run->report.as_json)
		return;
	report_begin_record(&run->report, "end", end_ns);
	json_number(json, "duration_ns", end_ns - run->report.start_ns);
	json_begin_object(json, "lost");
	for (enum loss cause = 0; cause < LOSS_CAUSES; cause++) {
		if (total->counts[cause])
			json_number(json, loss_name(cause), total->counts[cause]);
	}
	json_end_object(json);
	json_end_record(json);
}

bool records_write_metrics(const char *path, const struct command *command,
			   const struct losses *total)
{
	AUTO_FREE char *text = nullptr;
	/* A name for each command, because node_exporter merges the files of a directory. */
	AUTO_FREE char *lost = format_string("%s_lost_total", command->usage.name);
	struct stat status;
	size_t size;

	/* Root could put a file in the place of /dev/null. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fail("--prometheus replaces its file, and %s is not a regular one", path);

	FILE *stream = must(open_memstream(&text, &size));

	command->write_metrics(stream);
	metrics_describe(stream, lost, "counter", "What could not be counted, by cause.");
	for (enum loss cause = 0; cause < LOSS_CAUSES; cause++)
		metrics_count(stream, lost, LABELS("cause", loss_name(cause)),
			      total->counts[cause]);
	fclose(stream);
	/* node_exporter does not run as root. */
	if (file_replace(path, text, size, 0644))
		return true;

	/* systemd sets it, and can make the other directories read-only. */
	const char *runtime_directory = errno == EROFS ? getenv("RUNTIME_DIRECTORY") : nullptr;
	return runtime_directory && fail("%s; as a service, give --prometheus a file in %s",
					 error_message(), runtime_directory);
}
