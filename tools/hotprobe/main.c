#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/suggest.h"
#include "command/usage.h"

#include "subcommands.h"

static const struct subcommand {
	const char *name, *job;
	int (*run)(int argc, char **argv); /* NULL for one that is a program of its own */
} subcommands[] = {
	{ "run", "run any BCC probe text", run_main },
	{ "list", "list what can be attached to here", list_main },
	{ "doctor", "say what works on this machine, and how to mend the rest", doctor_main },
	{ "cache", "show or empty the compile cache", cache_main },
	{ "flame", "draw folded stacks as a flame graph", flame_main },
#define COMMAND(name, summary) { #name, summary },
#include "command/registry.def"
};

/* By its path, because libbpf-tools has commands of the same names. */
[[noreturn]] static void become(char **argv)
{
	AUTO_FREE char *path = file_installed_path(argv[0]);

	if (path) {
		execv(path, argv);
		error_set_errno("cannot run %s", path);
	}
	exit_after_printing(false);
}

static char *describe_subcommands(strings *names)
{
	char *text;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	fputs("Linux tracing with BPF text that is compiled at run time.\n\nCommands:", stream);
	for (const struct subcommand *subcommand = subcommands;
	     subcommand < subcommands + countof(subcommands); subcommand++) {
		fprintf(stream, "\n  %-10s %s", subcommand->name, subcommand->job);
		strings_add(names, "%s", subcommand->name);
	}
	fclose(stream);
	return text;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < countof(subcommands); i++) {
		if (strcmp(argv[1], subcommands[i].name) != 0)
			continue;
		if (!subcommands[i].run)
			become(argv + 1);
		return subcommands[i].run(argc - 1, argv + 1);
	}

	AUTO_STRINGS strings names = {};
	AUTO_FREE char *summary = describe_subcommands(&names);
	const char *unknown = nullptr;
	struct usage usage = {
		.name = "hotprobe",
		.synopsis = "COMMAND [ARG...]",
		.summary = summary,
		.examples = "  hotprobe doctor                    will it work here?\n"
			    "  hotprobe run --help                a command's own options\n",
		.operands =
			(struct option_spec[]){ { "COMMAND", .parse = option_text, &unknown }, {} },
	};

	usage_parse_plain(&usage, MIN(argc, 2), argv);

	AUTO_FREE char *suggestion = suggest(unknown ?: "", &names);
	if (unknown)
		error_set("there is no command '%s'%s", unknown, suggestion);
	else
		error_set("name a command");
	usage_exit(&usage);
}
