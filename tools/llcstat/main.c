#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "command/command.h"
#include "report/metrics.h"

#include "cache_level.h"
#include "collector.h"

constexpr uint64_t DEFAULT_DURATION_NS = 10 * SECOND;
#define DEFAULT_EVENTS "cache-references,cache-misses"

extern const char llcstat_program[];

static struct {
	uint64_t period, duration_ns, interval_ns;
	const char *events;
	bool merge_cpus;
	struct layout layout;
} options = { .events = DEFAULT_EVENTS };

struct counter_set {
	const char *period_parameter;
	char *name;
	struct perf_event_attr attributes;
	uint64_t total;
};

static struct counter_set counters[COUNTERS] = {
	[REFERENCES] = { "REFERENCE_PERIOD" },
	[MISSES] = { "MISS_PERIOD" },
};

static struct collector *collector;

static const struct option_spec option_table[] = {
	{ "sample_period", 'c', "N", "sample one event in N, where the default is to count exactly",
	  option_integer, &options.period, .minimum = 1 },
	{ "tid", 't', nullptr, "print a row for each thread", option_switch,
	  &options.layout.per_thread },
	{ "events", 0, "REF,MISS", "count these two events, by perf's generic names or as rNNN",
	  option_text, &options.events },
	{ "interval", 0, "T", "report every T, until stopped", option_duration,
	  &options.interval_ns, .minimum = MILLISECOND },
	{ "top", 0, "N", "print only the N rows with the most misses", option_integer,
	  &options.layout.top, .minimum = 1 },
	{ "merge-cpus", 0, nullptr, "add up each task's CPUs", option_switch, &options.merge_cpus },
	{},
};

static const struct option_spec operand_table[] = {
	{ "duration", .parse = option_duration, &options.duration_ns, .minimum = MICROSECOND },
	{},
};

[[nodiscard]] static bool configure_counter(struct run *run, struct counter_set *counter)
{
	struct perf_event_attr *attributes = &counter->attributes;

	if (!perf_event_parse(counter->name, attributes))
		return fail("--events: %s", error_message());
	attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attributes->sample_period =
		options.period ? perf_event_real_period(attributes, options.period) : 0;
	/* The leader starts the group once it is complete, and a sampler starts when attached. */
	attributes->disabled = counter == &counters[REFERENCES] || options.period;
	parameters_set(&run->parameters, counter->period_parameter,
		       (int64_t)attributes->sample_period);
	return true;
}

[[nodiscard]] static bool configure(struct run *run)
{
	const char *comma = strchr(options.events, ',');

	if (!comma || strchr(comma + 1, ','))
		return fail("--events: '%s' is not two events with a comma between",
			    options.events);
	counters[REFERENCES].name = must(strndup(options.events, (size_t)(comma - options.events)));
	counters[MISSES].name = must(strdup(comma + 1));

	if (options.duration_ns && run->duration_ns)
		return fail("give the duration once");
	run->duration_ns += options.duration_ns;
	if (!run->duration_ns && !options.interval_ns && !run->has_child_command)
		run->duration_ns = DEFAULT_DURATION_NS;
	run->interval_ns = options.interval_ns;
	parameters_set(&run->parameters, "PER_THREAD", options.layout.per_thread);
	aggregation_set_parameters(&run->parameters, 1);
	return configure_counter(run, &counters[REFERENCES]) &&
	       configure_counter(run, &counters[MISSES]);
}

[[nodiscard]] static bool prepare(struct run *run)
{
	for (const struct counter_set *counter = counters; counter < counters + COUNTERS;
	     counter++) {
		AUTO_CLOSE int trial = perf_event_open_anywhere(counter->attributes);

		if (trial < 0 && errno == EOPNOTSUPP && options.period)
			return fail("this machine's PMU cannot sample %s; omit -c to count it",
				    counter->name);
		if (trial < 0 && perf_event_is_unsupported(errno))
			return fail("this machine has no hardware counter (PMU) for %s, as is "
				    "usual in a VM. "
				    "Give the VM a virtual PMU, or count software events: "
				    "--events page-faults,major-faults",
				    counter->name);
		if (trial < 0)
			return false;
	}
	return true;
}

[[nodiscard]] static bool start(struct run *run)
{
	collector =
		collector_start(run, (struct perf_event_attr[]){ counters[REFERENCES].attributes,
								 counters[MISSES].attributes });
	return collector;
}

/* NULL unless the events are the generic pair. */
[[nodiscard]] static const char *counted_cache(void)
{
	if (strcmp(options.events, DEFAULT_EVENTS) != 0)
		return nullptr;

	/* The first CPU is enough, and the rest can be slow to read. */
	AUTO_FCLOSE FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char text[1024] = "";
	return cache_level_of(cpuinfo && fread(text, 1, sizeof(text) - 1, cpuinfo) ? text : "");
}

static void announce(struct run *run)
{
	const char *cache = counted_cache();

	if (run->report.as_json) {
		json_string(&run->report.json, "reference_event", counters[REFERENCES].name);
		json_string(&run->report.json, "miss_event", counters[MISSES].name);
		json_string(&run->report.json, "cache", cache);
		json_number(&run->report.json, "sample_period",
			    options.period ? options.period : UNKNOWN);
		return;
	}
	if (run->duration_ns)
		fprintf(run->report.out, "Running for %g seconds or hit Ctrl-C to end.\n",
			(double)run->duration_ns / SECOND);
	else
		fputs("Running; hit Ctrl-C to end.\n", run->report.out);
	fprintf(run->report.out, "REFERENCE is %s and MISS is %s%s%s, ", counters[REFERENCES].name,
		counters[MISSES].name, cache ? " of the " : "", cache ? cache : "");
	if (options.period)
		fprintf(run->report.out, "sampled one in %" PRIu64 ".\n", options.period);
	else
		fputs("counted exactly.\n", run->report.out);
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	struct row *rows;
	bool is_complete;

	if (!collector_take_rows(collector, final, &rows, &is_complete))
		return false;
	if (options.merge_cpus)
		rows_merge_cpus(&rows);
	rows_print(&run->report, &rows, options.layout, is_complete, monotonic_ns());

	struct row total = rows_total(rows);
	for (size_t counter = 0; counter < COUNTERS; counter++)
		counters[counter].total += total.counts[counter];
	run->losses.counted = counters[REFERENCES].total + counters[MISSES].total;
	HASHED_FREE(rows);
	return true;
}

/* Tasks are no label: there is no bound on how many a machine starts. */
static void write_metrics(FILE *stream)
{
	metrics_describe(stream, "llcstat_references_total", "counter",
			 "Events of the first counter.");
	metrics_count(stream, "llcstat_references_total",
		      LABELS("event", counters[REFERENCES].name), counters[REFERENCES].total);
	metrics_describe(stream, "llcstat_misses_total", "counter",
			 "Events of the second counter.");
	metrics_count(stream, "llcstat_misses_total", LABELS("event", counters[MISSES].name),
		      counters[MISSES].total);
}

static void release(void)
{
	collector_free(collector);
	for (size_t counter = 0; counter < COUNTERS; counter++)
		free(counters[counter].name);
}

static const struct command llcstat = {
	.usage = {
		.name = "llcstat",
		.synopsis = "[DURATION] [-- CMD ARG...]",
		.summary = "Cache references and misses by process and CPU, over DURATION (10 s).",
		.examples = "  llcstat 5                          five seconds, counted exactly\n"
		            "  llcstat -t --merge-cpus -p 185     process 185's threads\n"
		            "  llcstat --interval 1 --top 10      the ten that miss most, each second\n"
		            "  llcstat --events page-faults,major-faults -- make\n"
		            "                                     software events, which work in a VM\n",
		.options = option_table,
		.operands = operand_table,
	},
	.program = llcstat_program,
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
	return command_main(&llcstat, argc, argv);
}
