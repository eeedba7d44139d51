#include "base/clock.h"
#include "command/command.h"
#include "command/output_paths.h"

#include "collector.h"
#include "event_printer.h"
#include "trace_file.h"

constexpr uint64_t TRACE_FLUSH_PERIOD_NS = 50 * MILLISECOND;

extern const char taskwatch_program[];

static struct {
	bool timestamp, summary_only, stacks;
	uint64_t min_wait_ns, buffer_size;
	const char *trace;
	task_ids ids;
} options = { .min_wait_ns = UNKNOWN, .buffer_size = 4 << 20 };

static struct collector *collector;
static struct trace_file *trace_file;

static const struct option_spec option_table[] = {
	{ "timestamp", 'T', nullptr, "start each line with the time", option_switch,
	  &options.timestamp },
	{ "summary", 0, nullptr, "print only the breakdown of each thread's time", option_switch,
	  &options.summary_only },
	{ "min-wait", 0, "T", "print only the waits for a CPU that are at least T long",
	  option_duration, &options.min_wait_ns },
	{ "stacks", 0, nullptr, "show where threads block, and rank those stacks by time",
	  option_switch, &options.stacks },
	{ "trace", 0, "FILE", "write Chrome trace JSON, which Perfetto opens", option_output_path,
	  &options.trace },
	{ "buffer-size", 0, "SIZE", "size of the kernel's event buffer (4M)", option_buffer_size,
	  &options.buffer_size, 64 << 10, 1 << 30 },
	{},
};

static const struct option_spec operand_table[] = {
	{ "ID", .parse = option_ids, &options.ids },
	{},
};

[[nodiscard]] static bool configure(struct run *run)
{
	FOR_EACH (id, options.ids)
		APPEND(run->selection.processes, *id);
	if (selection_is_everything(&run->selection))
		return fail("name the threads to watch: an ID, --comm, --cgroup, or a command "
			    "after --");
	collector_set_parameters(&run->parameters, options.buffer_size, options.stacks);
	return true;
}

[[nodiscard]] static bool prepare(struct run *run)
{
	collector = collector_new(run, options.buffer_size);
	return !options.trace || (trace_file = trace_file_open(options.trace));
}

static bool should_print(const struct thread_event *event)
{
	if (options.summary_only)
		return false;
	return options.min_wait_ns == UNKNOWN || event->kind == THREAD_GAP ||
	       (event->kind == THREAD_ON_CPU && event->duration_ns != UNKNOWN_DURATION &&
		event->duration_ns >= options.min_wait_ns);
}

static void on_event(const struct thread_event *event, void *report)
{
	if (trace_file)
		trace_file_add_event(trace_file, event);
	if (should_print(event))
		print_event(report, event, options.timestamp);
}

static void on_phase_end(const struct thread *thread, uint64_t end_ns, void *report)
{
	trace_file_add_phase(trace_file, thread, end_ns);
}

[[nodiscard]] static bool flush_trace_file(void *unused)
{
	return trace_file_flush(trace_file);
}

[[nodiscard]] static bool start(struct run *run)
{
	struct timeline_observer observer = { on_event, trace_file ? on_phase_end : nullptr,
					      &run->report };

	if (!collector_start(collector, observer))
		return false;
	if (trace_file) {
		trace_file_begin(trace_file, run->report.start_ns);
		loop_add_timer(run->loop, run->report.start_ns + TRACE_FLUSH_PERIOD_NS,
			       TRACE_FLUSH_PERIOD_NS, flush_trace_file, nullptr);
	}
	return true;
}

static void announce(struct run *run)
{
	if (run->report.as_json)
		json_bool(&run->report.json, "throttling",
			  collector_measures_throttling(collector));
	else if (options.summary_only)
		fputs("Tracing... Hit Ctrl-C for the summary.\n", run->report.out);
	else
		print_event_header(run->report.out, options.timestamp);
}

static bool has_settled(struct run *run)
{
	return collector_has_settled(collector);
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	struct summary summary;

	if (!collector_finish(collector, &summary))
		return false;
	summary_print(&run->report, &summary);

	bool is_written = trace_file_close(trace_file);
	trace_file = nullptr;
	return is_written;
}

static void release(void)
{
	/* Still open only after a failure, which has been reported. */
	(void)trace_file_close(trace_file);
	collector_free(collector);
	free(options.ids.items);
}

static const struct command taskwatch = {
	.usage = {
		.name = "taskwatch",
		.synopsis = "[ID] [-- CMD ARG...]",
		.summary = "Each wake-up, migration and context switch of a thread, and then a breakdown of\n"
		           "its time: why was it late? ID is a process, or one thread.",
		.examples = "  taskwatch 185                     every event of process 185's threads\n"
		            "  taskwatch --summary --duration 10 185\n"
		            "                                    where their time went, and who delayed them\n"
		            "  taskwatch -T --min-wait 5ms 185   only the long waits for a CPU\n"
		            "  taskwatch --summary --trace t.json -- make -j\n"
		            "                                    a build, for Perfetto\n",
		.options = option_table,
		.operands = operand_table,
	},
	.program = taskwatch_program,
	.configure = configure,
	.prepare = prepare,
	.start = start,
	.announce = announce,
	.has_settled = has_settled,
	.report = report,
	.release = release,
};

int main(int argc, char **argv)
{
	return command_main(&taskwatch, argc, argv);
}
