/* Keeps each output file of a command apart from its inputs and its other outputs. */
#pragma once

#include "command/options.h"

/* As option_text, for a file that the command writes. The option named "output" replaces stdout. */
option_parser option_output_path;

/* Fails if two outputs are the same file. usage_parse() calls it. */
[[nodiscard]] bool output_paths_check_distinct(void);

/* These fail if an input is also an output. Call them before any output is opened. */
[[nodiscard]] bool output_paths_check_input(const char *path);
[[nodiscard]] bool output_paths_check_inputs(const strings *paths);
/* `name` is searched for on PATH unless it has a slash, as by execvp(). */
[[nodiscard]] bool output_paths_check_executable(const char *name);
