#include <inttypes.h>
#include <unistd.h>

#include "attach/kprobe.h"
#include "base/clock.h"
#include "command/command.h"
#include "command/output_paths.h"
#include "probe/cpu_set.h"
#include "report/metrics.h"
#include "report/output.h"

#include "bench.h"
#include "table.h"

extern const char migcost_program[];

static struct {
	struct cpus cpus[LIST_COUNT];
	uint64_t interval_ns;
	bool bench;
	const char *svg;
} options;

static struct {
	struct histogram totals[DISTANCE_COUNT][MOVE_KINDS], stayed;
	uint64_t total_count, total_ns;
	struct output svg;
} state;

static struct collector collector = { options.cpus };
static struct bench bench;

static const struct option_spec option_table[] = {
	{ "cpufrom", 'f', "CPUS", "count migrations that start on these CPUs, such as 0-3,8",
	  option_cpus, &options.cpus[LIST_FROM] },
	{ "cputo", 't', "CPUS", "count migrations that end on these CPUs", option_cpus,
	  &options.cpus[LIST_TO] },
	{ "interval", 0, "T", "report every T, and not only at the end", option_duration,
	  &options.interval_ns, .minimum = MILLISECOND },
	{ "svg", 0, "FILE", "draw the mean cost of each pair as a heat map", option_output_path,
	  &options.svg },
	{ "bench", 0, nullptr, "move a thread of its own between the CPUs, and print the matrix",
	  option_switch, &options.bench },
	{ "rounds", 0, "N", "with --bench, the migrations for each pair (200, fewer on many CPUs)",
	  option_integer, &bench.mover.rounds, 1, 1000000 },
	{ "working-set", 0, "SIZE",
	  "with --bench, also time the cache refill of SIZE, such as 512K", option_size,
	  &bench.mover.working_set, 4096, UINT64_C(1) << 30 },
	{},
};

static bool is_one_pair(void)
{
	return cpus_count(&options.cpus[LIST_FROM]) == 1 && cpus_count(&options.cpus[LIST_TO]) == 1;
}

[[nodiscard]] static bool configure(struct run *run)
{
	int64_t from = cpu_set_parameter(&options.cpus[LIST_FROM]);
	int64_t to = cpu_set_parameter(&options.cpus[LIST_TO]);

	if (is_one_pair() && from == to)
		return fail("a migration cannot start and end on CPU %" PRId64, from);
	if (!options.bench && (bench.mover.rounds || bench.mover.working_set))
		return fail("--rounds and --working-set go with --bench");
	if (options.bench && (!selection_is_everything(&run->selection) || options.interval_ns))
		return fail(
			"--bench traces its own thread, once: it takes no tasks and no --interval");
	if (options.bench)
		APPEND(run->selection.threads, gettid());

	run->interval_ns = options.interval_ns;
	parameters_set(&run->parameters, "FROM", from);
	parameters_set(&run->parameters, "TO", to);
	parameters_set(&run->parameters, "TIME_RESUME", kprobes_are_available());
	aggregation_set_parameters(&run->parameters, 1);
	return true;
}

static int count_cpus(int list)
{
	return cpus_count(&options.cpus[list]) ?: cpus_count(cpus_possible());
}

[[nodiscard]] static bool prepare(struct run *run)
{
	collector.keeps_pair_percentiles =
		count_cpus(LIST_FROM) * count_cpus(LIST_TO) <= PERCENTILE_PAIR_LIMIT;
	collector.keeps_matrix = options.svg || options.bench;
	return cpus_check_exist(&options.cpus[LIST_FROM]) &&
	       cpus_check_exist(&options.cpus[LIST_TO]) &&
	       (!options.bench || bench_prepare(&bench, &collector)) &&
	       (!options.svg || output_open(&state.svg, options.svg));
}

[[nodiscard]] static bool start(struct run *run)
{
	if (options.bench)
		bench_start(&bench, run->loop);
	return collector_start(&collector, run);
}

static void announce(struct run *run)
{
	if (run->report.as_json) {
		json_bool(&run->report.json, "resume_phase", collector.times_resume);
		return;
	}
	if (options.bench)
		fprintf(run->report.out,
			"Moving a thread %" PRIu64 " times for each pair of CPUs...",
			bench.mover.rounds);
	else
		fputs("Tracing migrations... Hit Ctrl-C to end.", run->report.out);
	fputs(collector.times_resume
		      ? "\n"
		      : " No resume phase: this kernel cannot probe finish_task_switch.\n",
	      run->report.out);
}

static void add_interval_to_totals(void)
{
	for (size_t distance = 0; distance < DISTANCE_COUNT; distance++) {
		for (size_t kind = 0; kind < MOVE_KINDS; kind++)
			histogram_merge(&state.totals[distance][kind],
					&collector.costs.by_distance[distance][kind].histogram);
	}
	histogram_merge(&state.stayed, &collector.costs.stayed.histogram);
	state.total_count += collector.costs.moved.histogram.count;
	state.total_ns += collector.costs.moved.histogram.total_ns;
	costs_release(&collector.costs);
}

[[nodiscard]] static bool conclude(struct run *run)
{
	bench_finish(&bench);
	if (options.bench && !run->report.as_json)
		matrix_print_costs(&collector.matrix, run->report.out);
	if (bench.mover.working_set)
		matrix_print_refills(&collector.matrix, &run->report, bench.mover.working_set);
	if (is_one_pair() && !run->report.as_json)
		fprintf(run->report.out,
			"Total %" PRIu64 " migrations from %d -> %d, average cost %" PRIu64 " ns\n",
			state.total_count, cpus_next(&options.cpus[LIST_FROM], -1),
			cpus_next(&options.cpus[LIST_TO], -1),
			state.total_count ? mean_of(state.total_ns, state.total_count) : 0);
	if (options.svg) {
		output_begin(&state.svg);
		matrix_draw(&collector.matrix, state.svg.stream);
	}
	return output_close(&state.svg);
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	if (!collector_collect(&collector))
		return false;
	table_print(&run->report, &collector.costs, monotonic_ns());
	add_interval_to_totals();
	run->losses.counted = state.total_count;
	return !final || conclude(run);
}

static void write_metrics(FILE *stream)
{
	metrics_describe(stream, "migcost_cost_seconds", "histogram",
			 "From ready to running, for threads that changed CPU.");
	for (enum distance distance = 0; distance < DISTANCE_COUNT; distance++) {
		for (enum kind kind = 0; kind < MOVE_KINDS; kind++) {
			if (state.totals[distance][kind].count)
				metrics_histogram(stream, "migcost_cost_seconds",
						  LABELS("distance", distance_name(distance),
							 "kind", kind_name(kind)),
						  &state.totals[distance][kind], 2);
		}
	}
	metrics_describe(stream, "migcost_stayed_seconds", "histogram",
			 "The same wait, when those threads kept their CPU.");
	metrics_histogram(stream, "migcost_stayed_seconds", nullptr, &state.stayed, 2);
}

static void release(void)
{
	for (size_t distance = 0; distance < DISTANCE_COUNT; distance++) {
		for (size_t kind = 0; kind < MOVE_KINDS; kind++)
			histogram_release(&state.totals[distance][kind]);
	}
	histogram_release(&state.stayed);
	collector_release(&collector);
	mover_release(&bench.mover);
	/* Still open only after a failure, which has been reported. */
	(void)output_close(&state.svg);
}

static const struct command migcost = {
	.usage = {
		.name = "migcost",
		.synopsis = "[-- CMD ARG...]",
		.summary = "What it costs a thread to move to another CPU: the time from when it was ready\n"
		           "until it runs there.",
		.examples = "  migcost --duration 10               every task and every pair of CPUs\n"
		            "  migcost -f 0 -t 1 -p 185            process 185's migrations from CPU 0 to CPU 1\n"
		            "  migcost --svg moves.svg -- make -j  a build's migrations, and a heat map\n"
		            "  migcost --bench --working-set 1M    this machine's cost matrix\n",
		.options = option_table,
	},
	.program = migcost_program,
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
	return command_main(&migcost, argc, argv);
}
