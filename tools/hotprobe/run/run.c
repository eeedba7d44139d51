#include <errno.h>
#include <poll.h>
#include <string.h>

#include "attach/provider.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/text.h"
#include "binary/binary_path.h"
#include "command/output_paths.h"
#include "compile/lexer.h"

#include "../subcommands.h"
#include "kernel_pid.h"
#include "session.h"
#include "watcher.h"

constexpr uint64_t READ_PERIOD_NS = 20 * MILLISECOND;

static struct {
	const char *file, *text;
	strings defines, directories;
	attachments attachments;
	strings parameter_names;
	struct parameters parameters;
	task_ids ids;
	uint64_t interval_ns;
	bool watch, print_source, print_substituted;
} options;

static struct session_plan plan = { &options.defines, .attachments = &options.attachments };

static struct {
	struct script first; /* read before the compile */
	struct session *session;
	struct watcher *watcher;
	struct losses retired;
} state;

[[nodiscard]] static bool option_attach(const struct option_spec *option, const char *text)
{
	return attachment_parse(text, APPEND(options.attachments, (struct attachment){}));
}

[[nodiscard]] static bool option_set(const struct option_spec *option, const char *text)
{
	const char *equals = strchr(text, '=');
	int64_t value;

	strings_add(&options.parameter_names, "%.*s", (int)strcspn(text, "="), text);

	const char *name = options.parameter_names.items[options.parameter_names.count - 1];
	if (!text_is_identifier(name) || !equals || !parse_int64(equals + 1, &value))
		return fail("'%s' is not NAME=NUMBER", text);
	/* One place is kept for PID. */
	if (options.parameters.count + 1 == PARAMETERS_LIMIT)
		return fail("there is a limit of %d parameters", PARAMETERS_LIMIT - 1);
	parameters_set(&options.parameters, name, value);
	return true;
}

[[nodiscard]] static bool option_warning(const struct option_spec *option, const char *text)
{
	/* -Wp, -Wa and -Wl would pass other options to the compiler's tools. */
	return strchr(text, ',') ? fail("'%s' is not a warning option", text)
				 : option_texts(option, text);
}

[[nodiscard]] static bool option_no_warnings(const struct option_spec *option, const char *text)
{
	/* Clang's -w would also disable the warnings that the helper needs to be errors. */
	return option_texts(option, "no-everything");
}

static const struct option_spec option_table[] = {
	{ "expression", 'e', "TEXT", "run TEXT, in place of a file", option_text, &options.text },
	{ "attach", 0, "FN=SPEC",
	  "attach the function FN to kprobe:[MODULE:]GLOB, kprobe:NAME+OFFSET, kretprobe:GLOB, "
	  "syscall:NAME, sysret:NAME, tracepoint:CAT:NAME, rawtracepoint:NAME, uprobe:PATH:SYM, "
	  "uprobe:PATH:0xADDRESS, uretprobe:PATH:SYM, usdt:PATH:[PROVIDER:]NAME, fentry:NAME, "
	  "fexit:NAME, profile:HZ or event:NAME:PERIOD",
	  option_attach },
	{ "set", 0, "NAME=NUMBER", "give a parameter its value, with no new compile", option_set },
	{ "define", 'D', "NAME[=VALUE]", "define a macro", option_texts, &options.defines },
	{ "include-dir", 'I', "DIR", "look for included files there", option_texts,
	  &options.directories },
	{ "warning", 'W', "OPTION", "pass -WOPTION to the compiler", option_warning,
	  &plan.warning_options },
	{ "no-warnings", 'w', nullptr, "disable the compiler's warnings", option_no_warnings,
	  &plan.warning_options },
	{ "pid", 'p', "ID", "set PID to this process, and stop when it exits; it adds no filter",
	  option_ids, &options.ids },
	{ "interval", 0, "T", "print the maps every T, and not only at the end", option_duration,
	  &options.interval_ns, .minimum = MILLISECOND },
	{ "clear", 0, nullptr, "reset the maps each time they are printed", option_switch,
	  &plan.clearing.is_on },
	{ "keep", 0, "MAP", "with --clear, leave this map as it is", option_texts,
	  &plan.clearing.kept },
	{ "watch", 0, nullptr, "swap in the new text each time it is saved", option_switch,
	  &options.watch },
	{ "check", 0, nullptr, "compile and verify, but attach nothing", option_switch,
	  &plan.checks_only },
	{ "source", 0, nullptr, "print the text with its own headers joined in, and exit",
	  option_switch, &options.print_source },
	{ "ebpf", 0, nullptr, "the same, with this run's values in it", option_switch,
	  &options.print_substituted },
	{},
};

static const struct option_spec operand_table[] = {
	{ "FILE", .parse = option_text, &options.file },
	{},
};

[[nodiscard]] static bool check_binaries(const attachments *list)
{
	FOR_EACH (attachment, *list) {
		struct binary_path found;

		/* A file that is missing is reported when it is attached to. */
		if (!attachment->provider->probes_binary ||
		    !binary_path_open(attachment->scope,
				      options.ids.count ? options.ids.items[0] : 0, &found))
			continue;

		AUTO_FREE char *path = found.path;
		free(found.root);
		close_indirect(&found.descriptor);
		if (!output_paths_check_input(path))
			return false;
	}
	return true;
}

[[nodiscard]] static bool read_script(struct script *script)
{
	return script_read(script, options.file ?: "-e", options.text, &options.directories) &&
	       output_paths_check_inputs(&script->files) && check_binaries(&script->attachments) &&
	       check_binaries(&options.attachments);
}

[[nodiscard]] static bool print_text(struct parameters parameters, const char *path)
{
	if (!read_script(&state.first))
		return false;
	if (path && !freopen(path, "we", stdout))
		return fail_errno("cannot write to %s", path);
	if (options.ids.count)
		parameters_set(&parameters, "PID", options.ids.items[0]);
	script_set_default_pid(&state.first, &options.defines, &parameters);
	if (options.print_source)
		parameters.count = 0;
	parameters_substitute(&parameters, state.first.text, stdout);
	return true;
}

[[nodiscard]] static bool configure(struct run *run)
{
	if (!options.file == !options.text)
		return fail("give one file of probe text, or -e TEXT");
	if (options.ids.count > 1)
		return fail("PID is one number, so -p takes one ID");
	if (options.watch && (options.text || plan.checks_only))
		return fail("--watch needs a file to watch and probes to swap: no -e, no --check");
	if (plan.checks_only && run->has_child_command)
		return fail("--check runs no command");
	if (options.print_source || options.print_substituted)
		exit_after_printing(print_text(options.parameters, run->output_path));

	FOR_EACH (id, options.ids)
		APPEND(run->selection.processes, *id);
	run->parameters = options.parameters;
	run->interval_ns = options.interval_ns;
	run->allows_foreign_headers = plan.checks_only;
	return true;
}

[[nodiscard]] static bool prepare(struct run *run)
{
	if (!read_script(&state.first))
		return false;
	FOR_EACH (name, options.parameter_names) {
		if (!text_has_identifier(state.first.text, *name) && !options.watch)
			return fail("--set: the text does not use %s", *name);
	}
	FOR_EACH (name, plan.clearing.kept) {
		if (!text_has_identifier(state.first.text, *name) && !options.watch)
			return fail("--keep: the text has no map %s", *name);
	}
	/* From before the compile, so that a save during it is not missed. */
	if (options.watch && (state.watcher = watcher_new()))
		watcher_set_files(state.watcher, &state.first.files);
	return state.watcher || !options.watch;
}

[[nodiscard]] static bool report_on(struct run *run, struct session *session, bool last)
{
	/* The streams count their records in place. A map's successful updates are not counted. */
	state.retired.counted = run->losses.counted;
	state.retired.counts_only_buffers = true;
	run->losses = state.retired;
	if (run->interval_ns && !run->report.as_json)
		fprintf(run->report.out, "\n%s", format_time_of_day(clock_ns(CLOCK_REALTIME)).text);
	return session_report(session, last) && session_add_losses(session, &run->losses);
}

static void print_live(struct run *run, const char *verb)
{
	size_t count = session_function_count(state.session);
	size_t probe_count = session_get_probe_count(state.session);

	fprintf(run->report.out, "%s ", verb);
	if (probe_count != count)
		fprintf(run->report.out, "%zu probes that run ", probe_count);
	fprintf(run->report.out, "%zu function%s%s... Hit Ctrl-C to end.\n", count,
		count == 1 ? "" : "s", options.watch ? ", and watching for edits" : "");
}

/* The new probes are attached before the old ones stop, so that an edit that fails changes nothing.
 */
[[nodiscard]] static bool swap_in(struct run *run, struct script *script)
{
	struct session *next = session_start(run, script, &plan);

	if (!next) {
		log_message("%s\nThe probes from before go on.", error_message());
		return true;
	}

	bool reported = report_on(run, state.session, true);
	struct session *former = state.session;
	state.session = next;
	state.retired = run->losses;
	if (run->report.as_json) {
		report_begin_record(&run->report, "reload", monotonic_ns());
		json_bool(&run->report.json, "cached", run->cached);
		json_end_record(&run->report.json);
	} else {
		print_live(run, "\nReloaded: tracing with");
	}
	/* Before the detaching, which can be slow. */
	fflush(run->report.out);
	session_free(former);
	return reported;
}

[[nodiscard]] static bool on_file_news(void *run)
{
	struct script script;
	bool succeeded = true;

	if (!watcher_has_news(state.watcher))
		return true;

	bool is_read = read_script(&script);
	watcher_set_files(state.watcher, &script.files);
	if (is_read)
		succeeded = swap_in(run, &script);
	else
		log_message("%s\nThe probes from before go on.", error_message());
	script_release(&script);
	return succeeded;
}

[[nodiscard]] static bool on_read_timer(void *context)
{
	session_read(state.session);
	return true;
}

[[nodiscard]] static bool start(struct run *run)
{
	const struct selection *selection = &run->selection;
	const task_ids *ids =
		selection->processes.count ? &selection->processes : &selection->threads;
	int64_t kernel_pid;

	if (ids->count) {
		plan.pid = ids->items[0];
		if (!kernel_pid_of(run, plan.pid, &kernel_pid))
			return false;
		parameters_set(&run->parameters, "PID", kernel_pid);
	}
	if (options.watch && !(plan.handoff = handoff_new()))
		return false;
	state.session = session_start(run, &state.first, &plan);
	if (plan.checks_only)
		loop_stop(run->loop);
	else
		loop_add_timer(run->loop, monotonic_ns(), READ_PERIOD_NS, on_read_timer, nullptr);
	if (state.watcher)
		loop_watch(run->loop, watcher_descriptor(state.watcher), POLLIN, on_file_news, run);
	return state.session != nullptr;
}

static void announce(struct run *run)
{
	const struct headers *headers = run->compiling.headers;
	size_t count = session_function_count(state.session);

	if (run->report.as_json) {
		json_number(&run->report.json, "functions", count);
		json_number(&run->report.json, "probes", session_get_probe_count(state.session));
		return;
	}
	if (!plan.checks_only)
		print_live(run, "Tracing with");
	else if (headers->foreign)
		fprintf(run->report.out,
			"Compiled %zu function%s for Linux %s. That is not this kernel, so nothing "
			"was verified.\n",
			count, count == 1 ? "" : "s", headers->release);
	else
		fprintf(run->report.out, "Compiled and verified %zu function%s.\n", count,
			count == 1 ? "" : "s");
}

[[nodiscard]] static bool report(struct run *run, bool final)
{
	return plan.checks_only || report_on(run, state.session, final);
}

static void release(void)
{
	session_free(state.session);
	handoff_free(plan.handoff);
	watcher_free(state.watcher);
	script_release(&state.first);
	strings_free(&plan.clearing.kept);
	strings_free(&options.defines);
	strings_free(&plan.warning_options);
	strings_free(&options.directories);
	strings_free(&options.parameter_names);
	attachments_release(&options.attachments);
	free(options.ids.items);
}

static const struct command run_command = {
	.usage = {
		.name = "hotprobe run",
		.synopsis = "FILE|-e TEXT [-- CMD ARG...]",
		.summary = "Runs BCC probe text with no host script, and prints its maps and events.",
		.examples = "  hotprobe run probe.c               until Ctrl-C\n"
		            "  hotprobe run --watch probe.c       again at each save\n"
		            "  hotprobe run probe.c --attach 'count=kprobe:vfs_*' --interval 1 --clear\n"
		            "  hotprobe run -e 'TRACEPOINT_PROBE(sched, sched_process_exit) {\n"
		            "      bpf_trace_printk(\"%s\", args->comm); return 0; }'\n",
		.options = option_table,
		.operands = operand_table,
	},
	.configure = configure,
	.prepare = prepare,
	.start = start,
	.announce = announce,
	.report = report,
	.release = release,
};

int run_main(int argc, char **argv)
{
	return command_main(&run_command, argc, argv);
}
