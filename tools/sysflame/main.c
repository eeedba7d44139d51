#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"

#include "graphs.h"
#include "printer.h"
#include "watch.h"

constexpr int HIGHEST_FREQUENCY = 100000;

extern const char sysflame_program[];

static struct watch_plan plan = {
	.recording.frequencies = { [SAMPLER_WATCH] = 49, [SAMPLER_CAPTURE] = 200 },
	.threshold = { .percent = 10, .interval_ns = 3 * SECOND },
	.capture_ns = 3 * SECOND,
	.cooldown_ns = 60 * SECOND,
};

static struct {
	const char *directory;
	uint64_t keep_count;
	bool has_pprof;
} output = { .directory = ".", .keep_count = 100 };

static struct watch *watch;

static const struct option_spec option_table[] = {
	{ "interval", 'i', "T", "check and print kernel time over T (3 s)", option_duration,
	  &plan.threshold.interval_ns, 10 * MILLISECOND, 600 * SECOND },
	{ "gate", 'g', "PERCENT", "capture a CPU whose kernel time reaches this (10)",
	  option_decimal, &plan.threshold.percent, 0, 100 },
	{ "sample", 's', "T", "go on sampling for T after that (3 s)", option_duration,
	  &plan.capture_ns, MILLISECOND, 600 * SECOND },
	{ "freq", 'f', "HZ", "sample this often during a capture (200)", option_integer,
	  &plan.recording.frequencies[SAMPLER_CAPTURE], 1, HIGHEST_FREQUENCY },
	{ "watch-freq", 0, "HZ", "sample this often while watching; 0 turns that off (49)",
	  option_integer, &plan.recording.frequencies[SAMPLER_WATCH], 0, HIGHEST_FREQUENCY },
	{ "event", 0, "EVENT", "sample cycles or cpu-clock (cycles if there is a counter)",
	  option_text, &plan.recording.event },
	{ "now", 0, nullptr, "make one capture at once, with no threshold", option_switch,
	  &plan.now },
	{ "user", 0, nullptr, "add user stacks", option_switch, &plan.recording.user_stacks },
	{ "cpus", 0, "CPUS", "watch only these CPUs, such as 0-3,8", option_cpus,
	  &plan.recording.cpus },
	{ "count", 0, "N", "stop after N incidents", option_integer, &plan.incident_limit,
	  .minimum = 1 },
	{ "cooldown", 0, "T", "start no capture within T of the last (60 s)", option_duration,
	  &plan.cooldown_ns },
	{ "output-dir", 0, "DIR", "write the captures there", option_text, &output.directory },
	{ "keep", 0, "N", "remove older captures of its own, to keep N (100)", option_integer,
	  &output.keep_count, .minimum = 1 },
	{ "buffer-size", 0, "SIZE", "buffer this much of unread samples (about a second's)",
	  option_buffer_size, &plan.recording.buffer_size, 4 << 10, 1 << 30 },
	{ "pprof", 0, nullptr, "write each capture in pprof's format too", option_switch,
	  &output.has_pprof },
	{},
};

[[nodiscard]] static bool configure(struct run *run)
{
	const char *event = plan.recording.event;

	/* A sample is drawn as time, which other events do not measure. */
	if (event && strcmp(event, "cycles") != 0 && strcmp(event, "cpu-clock") != 0)
		return fail("--event is '%s', but must be cycles or cpu-clock", event);
	if (plan.now) {
		plan.recording.frequencies[SAMPLER_WATCH] = 0;
		plan.incident_limit = 1;
	}
	run->interval_ns = plan.now ? 0 : plan.threshold.interval_ns;
	parameters_set(&run->parameters, "USER_STACKS", plan.recording.user_stacks);
	return true;
}

[[nodiscard]] static bool prepare(struct run *run)
{
	if (cpus_count(&plan.recording.cpus) == 0)
		plan.recording.cpus = *cpus_possible();
	return cpus_check_exist(&plan.recording.cpus) && archive_prepare(output.directory);
}

/* The summary is printed whatever the result. */
static enum incident_result report_incident(struct run *run, const struct incident_summary *summary)
{
	enum incident_result result = INCIDENT_EMPTY;
	struct utsname kernel;

	uname(&kernel);

	struct capture_files files = graphs_render(
		summary,
		&(struct graph_settings){ watch_get_source(watch), kernel.nodename, kernel.release,
					  &run->selection, output.has_pprof });
	if (files.parts[PART_SVG].data)
		result = archive_store(output.directory, &files) ? INCIDENT_WRITTEN
								 : INCIDENT_FAILED;
	printer_print_incident(&run->report, summary, &files);
	if (result == INCIDENT_WRITTEN)
		archive_trim(output.directory, output.keep_count, &files);
	capture_files_release(&files);
	return result;
}

[[nodiscard]] static bool start(struct run *run)
{
	plan.on_incident = report_incident;
	watch = watch_start(run, &plan);
	return watch != nullptr;
}

static void announce(struct run *run)
{
	if (run->report.as_json)
		json_string(&run->report.json, "source", watch_get_source(watch));
	else if (plan.now)
		fprintf(run->report.out, "Sampling %s at %" PRIu64 " Hz for %s...\n",
			watch_get_source(watch), plan.recording.frequencies[SAMPLER_CAPTURE],
			format_duration(plan.capture_ns).text);
	else
		fprintf(run->report.out,
			"Watching kernel time (CPU:percent, * from %g%%), sampling %s... "
			"Hit Ctrl-C to end.\n",
			plan.threshold.percent, watch_get_source(watch));
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	if (final)
		return watch_finish(watch);

	AUTO_FREE_ARRAY kernel_shares shares = watch_list_shares(watch);
	printer_print_interval(&run->report, &shares, plan.threshold.percent, monotonic_ns(),
			       clock_ns(CLOCK_REALTIME));
	return true;
}

static void write_metrics(FILE *stream)
{
	AUTO_FREE_ARRAY kernel_shares shares = watch_list_shares(watch);

	printer_write_metrics(stream, &shares, watch_get_incident_count(watch));
}

static void release(void)
{
	watch_free(watch);
}

static const struct command sysflame = {
	.usage = {
		.name = "sysflame",
		.synopsis = "[-- CMD ARG...]",
		.summary = "Watches each CPU's kernel time, and when it spikes writes a flame graph that\n"
		           "holds the spike.",
		.examples = "  sysflame                           capture whatever reaches 10%\n"
		            "  sysflame -g 30 --count 1           wait for one spike of 30%\n"
		            "  sysflame --now --user -s 10        ten seconds of all stacks, at once\n"
		            "  sysflame --output-dir /var/tmp/spikes --keep 20\n"
		            "                                     leave it running\n",
		.options = option_table,
	},
	.program = sysflame_program,
	.configure = configure,
	.prepare = prepare,
	.start = start,
	.announce = announce,
	.report = report,
	.write_metrics = write_metrics,
	.release = release,
};

int main(int argc, char **argv)
{
	return command_main(&sysflame, argc, argv);
}
