/* Takes a command from its options to its exit status. */
#include "command/command.h"

#include <poll.h>
#include <unistd.h>

#include "attach/provider.h"
#include "base/clock.h"
#include "base/log.h"
#include "command/child.h"
#include "command/output_paths.h"
#include "command/program_source.h"
#include "command/records.h"
#include "command/settings.h"
#include "command/signals.h"
#include "command/targets.h"
#include "compile/source.h"
#include "probe/attach.h"
#include "report/output.h"
#include "system/privilege.h"

constexpr uint64_t SETTLE_STEP_NS = 2 * MILLISECOND;
constexpr uint64_t SETTLE_LIMIT_NS = SECOND;

struct runner {
	const struct command *command;
	struct settings settings;
	struct run run;
	char *edited_text;
	struct headers headers;
	struct output output;
	int signals;
	struct child child;
	bool child_unstartable;
	struct targets *targets;
	uint64_t reports;
	bool has_reported;
	size_t left_out_count;
	struct losses losses, losses_shown;
};

[[nodiscard]] static const char *program_text(const struct runner *runner)
{
	return runner->edited_text ? runner->edited_text : runner->command->program;
}

[[nodiscard]] static bool read_edited_text(struct runner *runner)
{
	const char *path = runner->settings.program;

	if (!path)
		return true;
	runner->run.has_edited_program = true;
	runner->edited_text = program_source_read_edited(path, runner->command->usage.name);
	return runner->edited_text;
}

[[nodiscard]] static bool print_source(struct runner *runner)
{
	const char *path = runner->settings.program;
	AUTO_FREE char *source = path ? source_read(path)
				      : program_source_read_installed(runner->command->usage.name);

	if (!source)
		return false;
	output_begin(&runner->output);
	fputs(source, runner->output.stream);
	return true;
}

[[nodiscard]] static bool print_program(struct runner *runner)
{
	struct run *run = &runner->run;

	if (!read_edited_text(runner) || !output_open(&runner->output, run->output_path))
		return false;
	if (runner->settings.print_source)
		return print_source(runner);
	/* A task that is not there yet does not stand in the way of reading the program. */
	if (!selection_resolve(&run->selection))
		log_verbose("%s", error_message());
	selection_set_parameters(&run->selection, &run->parameters);
	output_begin(&runner->output);
	parameters_substitute(&run->parameters, program_text(runner), runner->output.stream);
	parameters_print_substituted(&run->parameters, runner->output.stream);
	return true;
}

bool run_start_aggregation(struct run *run, struct aggregation *aggregation)
{
	/* For programs/include/start_times.h. */
	if (run->compiling.headers->source == HEADERS_NONE &&
	    !attach_raw_tracepoint(run->probe, "record_fork_time", "task_newtask"))
		return false;

	int descriptor = aggregation_start(aggregation);

	/* So that reports are on time among thousands of runnable tasks. */
	privilege_raise_priority();
	if (descriptor >= 0)
		loop_watch(run->loop, descriptor, POLLIN, aggregation_consume, aggregation);
	return descriptor >= 0;
}

[[nodiscard]] static bool write_metrics(const struct runner *runner)
{
	return !runner->settings.prometheus ||
	       records_write_metrics(runner->settings.prometheus, runner->command, &runner->losses);
}

/* Everything that can be found wrong without a compile. */
[[nodiscard]] static bool prepare(struct runner *runner)
{
	struct run *run = &runner->run;
	const struct settings *settings = &runner->settings;

	if (!selection_resolve(&run->selection) || !read_edited_text(runner) ||
	    !privilege_check_capabilities() || !privilege_check_lockdown())
		return false;
	if (settings->child_argv) {
		if (!output_paths_check_executable(settings->child_argv[0]) ||
		    !child_fork(&runner->child, settings->child_argv,
				run->report.as_json && !run->output_path))
			return false;
		APPEND(run->selection.processes, runner->child.pid);
	}
	privilege_raise_limits();
	runner->signals = signals_open();
	if (runner->signals < 0 || (runner->command->prepare && !runner->command->prepare(run)))
		return false;

	runner->targets = targets_watch(&run->selection, run->loop);
	return runner->targets &&
	       headers_find(&runner->headers, settings->headers, run->allows_foreign_headers) &&
	       output_open(&runner->output, run->output_path) && write_metrics(runner);
}

[[nodiscard]] static bool add_program_losses(struct runner *runner)
{
	runner->losses = runner->run.losses;
	return !runner->command->program ||
	       losses_add_from_probe(&runner->losses, runner->run.probe, "losses");
}

[[nodiscard]] static bool load_program(struct runner *runner)
{
	struct run *run = &runner->run;
	AUTO_FREE char *built_in_name = format_string("%s.c", runner->command->usage.name);
	struct compile_request request = run->compiling;

	request.name = runner->settings.program ?: built_in_name;
	request.text = program_text(runner);
	selection_set_parameters(&run->selection, &run->parameters);
	if (runner->edited_text &&
	    !parameters_check_substituted(&run->parameters, request.text, request.name))
		return false;
	/* No option decides these, so --ebpf leaves their names. */
	parameters_set(&run->parameters, "OWN_PID", getpid());
	parameters_set(&run->parameters, "NEW_TASK_ID_OFFSET", 0);
	run->probe = probe_compile(&request, &run->cached);
	if (!run->probe)
		return false;

	uint64_t start_ns = monotonic_ns();
	if (!add_program_losses(runner) ||
	    !selection_start(&run->selection, run->probe, runner->headers.source != HEADERS_NONE) ||
	    !runner->command->start(run) || !attach_by_name(run->probe))
		return false;
	log_verbose("load and attach: %.2f ms", milliseconds_since(start_ns));
	return true;
}

[[nodiscard]] static bool load(struct runner *runner)
{
	struct run *run = &runner->run;
	const struct headers *headers = &runner->headers;
	bool is_tree = headers->source == HEADERS_TREE;

	if (headers->passed_over)
		log_verbose("headers: passed over: %s", headers->passed_over);
	log_verbose("headers: %s%s%s", headers_source_name(headers->source), is_tree ? " " : "",
		    is_tree ? headers->build_tree : "");
	run->compiling = (struct compile_request){
		.parameters = &run->parameters,
		.headers = headers,
		.use_cache = !runner->settings.no_cache,
		.interrupt = runner->signals,
	};
	run->report.is_periodic = run->interval_ns != 0;
	run->report.out = run->report.json.stream = runner->output.stream;
	return runner->command->program ? load_program(runner) : runner->command->start(run);
}

/* Counted at the start too, because descendants lose their parent when the target exits. */
static bool count_left_out(void *context)
{
	struct runner *runner = context;

	if (runner->command->program && !runner->run.report.as_json)
		runner->left_out_count = MAX(runner->left_out_count,
					     selection_count_left_out(&runner->run.selection));
	return true;
}

[[nodiscard]] static bool report(struct runner *runner, bool final)
{
	if (!runner->command->report(&runner->run, final) || !add_program_losses(runner))
		return false;
	records_print_losses(&runner->run, &runner->losses, &runner->losses_shown);
	if (!runner->has_reported) {
		count_left_out(runner);
		records_print_left_out(&runner->run, runner->left_out_count);
	}
	runner->has_reported = true;
	return write_metrics(runner);
}

[[nodiscard]] static bool stop(void *context)
{
	loop_stop(((struct runner *)context)->run.loop);
	return true;
}

[[nodiscard]] static bool on_interval(void *context)
{
	struct runner *runner = context;

	return ++runner->reports == runner->run.report_limit ? stop(runner) : report(runner, false);
}

[[nodiscard]] static bool begin(struct runner *runner)
{
	struct run *run = &runner->run;

	if (!run->report.start_ns)
		run_mark_start(run);
	output_begin(&runner->output);
	records_print_start(run, runner->command);
	if (!output_flush(&runner->output))
		return false;

	/* After the command's own timers, which start its reader: to scan /proc can take long. */
	loop_add_timer(run->loop, run->report.start_ns, 0, count_left_out, runner);
	loop_watch(run->loop, runner->signals, POLLIN, stop, runner);
	loop_watch(run->loop, runner->output.descriptor, 0, stop, runner);
	/* First, so that an interval that ends with the run is reported once. */
	if (run->duration_ns)
		loop_add_timer(run->loop, run->report.start_ns + run->duration_ns, 0, stop, runner);
	if (run->interval_ns)
		loop_add_timer(run->loop, run->report.start_ns + run->interval_ns, run->interval_ns,
			       on_interval, runner);
	runner->child_unstartable = runner->child.pid && !child_release(&runner->child);
	return !runner->child_unstartable;
}

/* A process is seen to have exited a moment before its last switch. */
static void let_targets_settle(struct runner *runner)
{
	uint64_t deadline_ns = monotonic_ns() + SETTLE_LIMIT_NS;
	struct timespec step = timespec_from_ns(SETTLE_STEP_NS);

	do {
		nanosleep(&step, nullptr);
	} while (runner->command->has_settled && !runner->command->has_settled(&runner->run) &&
		 monotonic_ns() < deadline_ns);
}

[[nodiscard]] static bool trace(struct runner *runner)
{
	struct run *run = &runner->run;

	if (!prepare(runner))
		return false;
	/* A signal during the compile leaves nothing to report, and is no failure. */
	if (!load(runner))
		return !run->probe && signals_are_pending(runner->signals);
	if (!begin(runner))
		return false;

	while (!loop_is_stopped(run->loop) && !output_is_abandoned(&runner->output)) {
		if (!loop_turn(run->loop) || !output_flush(&runner->output))
			return false;
	}
	if (targets_have_exited(runner->targets))
		let_targets_settle(runner);
	if (!report(runner, true))
		return false;
	records_print_end(run, &runner->losses, monotonic_ns());
	return output_flush(&runner->output);
}

static int finish(struct runner *runner, bool succeeded)
{
	struct run *run = &runner->run;
	/* Ctrl-C reaches the child too, which has then not ended by itself. */
	bool child_decides =
		targets_have_exited(runner->targets) && !signals_are_pending(runner->signals);

	if (succeeded)
		succeeded = output_close(&runner->output);
	if (!succeeded)
		log_message("%s", error_message());
	/* Still open only after a failure, which has been reported. */
	(void)output_close(&runner->output);

	int child_status = child_finish(&runner->child);
	runner->command->release();
	probe_free(run->probe);
	targets_free(runner->targets);
	loop_free(run->loop);
	selection_release(&run->selection);
	headers_release(&runner->headers);
	free(runner->edited_text);

	if (!succeeded)
		return runner->child_unstartable ? EXIT_CANNOT_START : EXIT_FAILURE;
	return child_decides ? child_status : EXIT_SUCCESS;
}

int command_main(const struct command *command, int argc, char **argv)
{
	struct runner runner = { .command = command, .signals = -1 };
	const struct settings *settings = &runner.settings;

	clock_leave_time_namespace();
	settings_parse(&runner.settings, &runner.run, command, argc, argv);
	runner.run.loop = loop_new();
	return finish(&runner, settings->print_source || settings->print_substituted
				       ? print_program(&runner)
				       : trace(&runner));
}
