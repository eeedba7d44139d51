/* The command line of any program: --help, --version, and the exit status of bad usage. */
#pragma once

#include "command/options.h"

constexpr int EXIT_USAGE = 2;

struct usage {
	const char *name;
	const char *synopsis; /* what follows the name and "[OPTION...]" */
	const char *summary;
	const char *examples;
	const struct option_spec *options;
	const struct option_spec *operands;
};

/*
 * Parses the command line, with `shared` options after the program's own. Ends the process after
 * --help, --version or a mistake. Returns what follows "--", or NULL.
 */
char **usage_parse(const struct usage *usage, const option_list *shared, int argc, char **argv);

/* For a program that has no shared options, and starts no command. */
void usage_parse_plain(const struct usage *usage, int argc, char **argv);

/* Reports the current error as a mistake on the command line. */
[[noreturn]] void usage_exit(const struct usage *usage);

/* Ends the process: 0 if it succeeded and stdout took all of the text, else 1 and the error. */
[[noreturn]] void exit_after_printing(bool succeeded);
