#include "base/clock.h"
#include "command/command.h"
#include "probe/cpu_set.h"
#include "report/metrics.h"

#include "collector.h"

extern const char cpudist_program[];

static struct {
	bool off_cpu, run_queue, per_process, per_thread, include_idle, log2, milliseconds;
	struct cpus cpus;
	uint64_t interval_ns, count;
} options = { .interval_ns = 5 * SECOND };

static struct view view;
static const char *const measure_names[] = { "on_cpu", "off_cpu", "runq" };

static struct {
	struct collector *collector;
	struct histogram totals[REASON_COUNT];
	uint64_t reported_ns;
} state;

static const struct option_spec option_table[] = {
	{ "offcpu", 'O', nullptr, "measure the time off the CPU", option_switch, &options.off_cpu },
	{ "runq", 0, nullptr, "measure the wait for a CPU", option_switch, &options.run_queue },
	{ "pids", 'P', nullptr, "print a histogram for each process", option_switch,
	  &options.per_process },
	{ "tids", 'L', nullptr, "print a histogram for each thread", option_switch,
	  &options.per_thread },
	{ "by-reason", 0, nullptr, "keep blocked and preempted intervals apart", option_switch,
	  &view.by_reason },
	{ "include-idle", 'I', nullptr, "count the idle tasks too", option_switch,
	  &options.include_idle },
	{ "cpus", 0, "CPUS", "count only on these CPUs, such as 0-3,8", option_cpus,
	  &options.cpus },
	{ "raw", 0, nullptr, "print only the eight counts, as a list", option_switch, &view.raw },
	{ "log2", 0, nullptr, "print BCC's power-of-two histogram", option_switch, &options.log2 },
	{ "milliseconds", 'm', nullptr, "as --log2, in milliseconds", option_switch,
	  &options.milliseconds },
	{ "extension", 'e', nullptr, "add BCC's line of average, total and count", option_switch,
	  &view.extension },
	{ "timestamp", 'T', nullptr, "print the time of each report", option_switch,
	  &view.timestamp },
	{},
};

static const struct option_spec operand_table[] = {
	{ "interval", .parse = option_duration, &options.interval_ns, .minimum = MILLISECOND },
	{ "count", .parse = option_integer, &options.count, .minimum = 1 },
	{},
};

[[nodiscard]] static bool configure(struct run *run)
{
	view.measure = options.off_cpu     ? MEASURE_OFF_CPU
		       : options.run_queue ? MEASURE_RUN_QUEUE
					   : MEASURE_ON_CPU;
	view.split = options.per_thread    ? SPLIT_THREAD
		     : options.per_process ? SPLIT_PROCESS
					   : SPLIT_NONE;
	view.log2_unit_ns = options.milliseconds ? MILLISECOND : options.log2 ? MICROSECOND : 0;

	if (options.off_cpu && options.run_queue)
		return fail("--offcpu and --runq measure different things; choose one");
	if (options.per_process && options.per_thread)
		return fail("choose one of --pids and --tids");
	if (options.include_idle && options.run_queue)
		return fail("the idle task never waits for a CPU, so --runq cannot include it");
	if (view.raw && (run->report.as_json || view.log2_unit_ns || view.split != SPLIT_NONE ||
			 view.by_reason || view.extension))
		return fail(
			"--raw prints one list of decades, so it excludes --json, --log2, -m, -e, "
			"-P, -L and --by-reason");

	run->interval_ns = options.interval_ns;
	run->report_limit = options.count;
	run->bare_text = view.raw;
	parameters_set(&run->parameters, "MEASURE", view.measure);
	parameters_set(&run->parameters, "SPLIT", view.split);
	parameters_set(&run->parameters, "BY_REASON", view.by_reason);
	parameters_set(&run->parameters, "INCLUDE_IDLE", options.include_idle);
	parameters_set(&run->parameters, "LOG2_UNIT_NS", (int64_t)view.log2_unit_ns);
	parameters_set(&run->parameters, "CPUS", cpu_set_parameter(&options.cpus));
	aggregation_set_parameters(&run->parameters, 4);
	return true;
}

[[nodiscard]] static bool prepare(struct run *run)
{
	return cpus_check_exist(&options.cpus);
}

[[nodiscard]] static bool start(struct run *run)
{
	state.collector = collector_start(run, &view, &options.cpus);
	return state.collector;
}

static void announce(struct run *run)
{
	static const char *const phrases[] = { "on-CPU time", "off-CPU time", "run queue latency" };

	state.reported_ns = run->report.start_ns;
	if (run->report.as_json)
		json_string(&run->report.json, "measure", measure_names[view.measure]);
	else if (!view.raw)
		fprintf(run->report.out, "Tracing %s... Hit Ctrl-C to end.\n",
			phrases[view.measure]);
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	struct row *rows;
	uint64_t now_ns;

	if (!collector_take_rows(state.collector, &rows, &now_ns))
		return false;
	rows_print(&run->report, &view, &rows, state.reported_ns, now_ns);
	state.reported_ns = now_ns;
	FOR_EACH_HASHED (row, rows) {
		histogram_merge(&state.totals[row->key.reason % REASON_COUNT], &row->histogram);
		run->losses.counted += row->histogram.count;
	}
	rows_free(&rows);
	return true;
}

/* Tasks are no label: there is no bound on how many a machine starts. */
static void write_metrics(FILE *stream)
{
	AUTO_FREE char *name = format_string("cpudist_%s_seconds", measure_names[view.measure]);

	metrics_describe(stream, name, "histogram", "Lengths of the intervals that have ended.");
	for (enum reason reason = 0; reason < (view.by_reason ? REASON_COUNT : 1); reason++) {
		metrics_histogram(stream, name,
				  view.by_reason ? LABELS("reason", reason_name(reason)) : nullptr,
				  &state.totals[reason], 4);
	}
}

static void release(void)
{
	for (int reason = 0; reason < REASON_COUNT; reason++)
		histogram_release(&state.totals[reason]);
	collector_free(state.collector);
}

static const struct command cpudist = {
	.usage = {
		.name = "cpudist",
		.synopsis = "[INTERVAL [COUNT]] [-- CMD ARG...]",
		.summary = "How long tasks stay on a CPU, off it, or waiting for one. It reports every\n"
		           "INTERVAL (5 s), COUNT times.",
		.examples = "  cpudist 1 10               ten reports, one a second\n"
		            "  cpudist --runq -P          each process's wait for a CPU\n"
		            "  cpudist --by-reason -p 185 does process 185 block, or is it preempted?\n"
		            "  cpudist -O --log2 -- make  a build's time off the CPU, in BCC's layout\n",
		.options = option_table,
		.operands = operand_table,
	},
	.program = cpudist_program,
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
	return command_main(&cpudist, argc, argv);
}
