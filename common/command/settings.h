/* The options that all commands share. */
#pragma once

#include "command/command.h"

/* Those that only the runner needs. The rest go straight into the run. */
struct settings {
	const char *program, *headers, *prometheus;
	bool print_source, print_substituted, no_cache, verbose;
	char **child_argv;
};

/* Ends the process on bad usage. */
void settings_parse(struct settings *settings, struct run *run, const struct command *command,
		    int argc, char **argv);
