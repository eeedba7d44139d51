#include "command/settings.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "command/output_paths.h"

[[nodiscard]] static bool option_comm(const struct option_spec *option, const char *text)
{
	if (strlen(text) >= COMM_SIZE)
		return fail("the kernel keeps %d bytes of a name; use '%.*s'", COMM_SIZE - 1,
			    COMM_SIZE - 1, text);
	return option_text(option, text);
}

void settings_parse(struct settings *settings, struct run *run, const struct command *command,
		    int argc, char **argv)
{
	struct selection *selection = &run->selection;
	const struct option_spec for_built_in_text[] = {
		{ "pid", 'p', "ID[,ID...]",
		  "trace these processes; the ID of any other thread selects that thread",
		  option_ids, &selection->processes },
		{ "tid", 0, "ID[,ID...]", "trace these threads", option_ids, &selection->threads },
		{ "children", 0, nullptr,
		  "also trace the descendants of those IDs, existing and future", option_switch,
		  &selection->follow_children },
		{ "comm", 0, "NAME", "trace tasks of this name", option_comm, &selection->comm },
		{ "cgroup", 0, "PATH",
		  "trace tasks in and below this cgroup v2: a directory, or a path from "
		  "/proc/PID/cgroup",
		  option_text, &selection->cgroup },
		{ "source", 0, nullptr, "print the BPF program, for editing, and exit",
		  option_switch, &settings->print_source },
		{ "ebpf", 0, nullptr, "print it with its includes and this run's values, and exit",
		  option_switch, &settings->print_substituted },
		{ "program", 0, "FILE", "run an edited copy of --source", option_text,
		  &settings->program },
		{},
	};
	const struct option_spec for_metrics[] = {
		{ "prometheus", 0, "FILE", "rewrite FILE at each report, for node_exporter",
		  option_output_path, &settings->prometheus },
		{},
	};
	const struct option_spec for_all[] = {
		{ "duration", 0, "T", "stop after T, such as 500ms, 30 or 2m", option_duration,
		  &run->duration_ns, .minimum = MICROSECOND },
		{ "json", 0, nullptr, "print JSON Lines", option_switch, &run->report.as_json },
		{ "output", 0, "FILE", "write the results to FILE", option_output_path,
		  &run->output_path },
		{ "headers", 0, "DIR|btf", "compile with these kernel headers", option_text,
		  &settings->headers },
		{ "no-cache", 0, nullptr, "neither read nor write the compile cache", option_switch,
		  &settings->no_cache },
		{ "verbose", 0, nullptr, "tell of headers, cache, attachments and timings",
		  option_switch, &settings->verbose },
		{},
	};
	AUTO_FREE_ARRAY option_list shared = {};

	options_add(&shared, command->program ? for_built_in_text : nullptr);
	options_add(&shared, command->write_metrics ? for_metrics : nullptr);
	options_add(&shared, for_all);
	settings->child_argv = usage_parse(&command->usage, &shared, argc, argv);
	run->has_child_command = settings->child_argv != nullptr;
	selection->follow_children |= run->has_child_command;
	if (settings->verbose)
		log_enable_verbose();

	if (!settings->print_source && !command->configure(run))
		usage_exit(&command->usage);
	if (settings->child_argv && (selection->processes.count || selection->threads.count)) {
		error_set("give either IDs or a command after --, not both");
		usage_exit(&command->usage);
	}
	if (selection->follow_children && !settings->child_argv && !settings->print_source &&
	    !selection->processes.count && !selection->threads.count) {
		error_set("--children needs an ID, as in -p PID");
		usage_exit(&command->usage);
	}
}
