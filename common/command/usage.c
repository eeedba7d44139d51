#include "command/usage.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "command/output_paths.h"

void exit_after_printing(bool succeeded)
{
	if (succeeded && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
		succeeded = fail_errno("cannot write to stdout");
	if (!succeeded)
		log_message("%s", error_message());
	exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

void usage_exit(const struct usage *usage)
{
	log_message("%s (see %s --help)", error_message(), usage->name);
	exit(EXIT_USAGE);
}

static void print_help(const struct usage *usage, const option_list *options)
{
	printf("Usage: %s [OPTION...] %s\n%s\n\nOptions:\n", usage->name, usage->synopsis,
	       usage->summary);
	options_print_help(options, stdout);
	printf("\nExamples:\n%s", usage->examples);
}

/* For tools/package/completions. Each line has a name, a letter, an argument and the help. */
[[noreturn]] static void list_options(const option_list *options)
{
	FOR_EACH (option, *options)
		printf("%s\t%.1s\t%s\t%s\n", option->name, option->letter ? &option->letter : ".",
		       option->argument ?: ".", option->help);
	exit_after_printing(true);
}

char **usage_parse(const struct usage *usage, const option_list *shared, int argc, char **argv)
{
	static bool help, version;
	static const struct option_spec always[] = {
		{ "version", 0, nullptr, "print the version and exit", option_switch, &version },
		{ "help", 'h', nullptr, "print this help and exit", option_switch, &help },
		{},
	};
	AUTO_FREE_ARRAY option_list options = {};
	struct arguments arguments;

	program_invocation_short_name = (char *)usage->name;
	options_add(&options, usage->options);
	for (size_t i = 0; shared && i < shared->count; i++)
		options_add(&options, (struct option_spec[]){ shared->items[i], {} });
	options_add(&options, always);

	if (argc == 2 && strcmp(argv[1], "--list-options") == 0)
		list_options(&options);
	if (!options_parse(&options, argc, argv, &arguments))
		usage_exit(usage);
	if (help)
		print_help(usage, &options);
	else if (version)
		printf("%s (hotprobe) " HOTPROBE_VERSION "\n", usage->name);
	if (help || version)
		exit_after_printing(true);
	if (!options_parse_operands(usage->operands, &arguments) || !output_paths_check_distinct())
		usage_exit(usage);
	return arguments.command;
}

void usage_parse_plain(const struct usage *usage, int argc, char **argv)
{
	if (usage_parse(usage, nullptr, argc, argv)) {
		error_set("it takes no command after --");
		usage_exit(usage);
	}
}
