/*
 * Runs the helper, the only process that links libbcc and LLVM. They cost 66 MB and 23 ms at each
 * start, change directory, print to stdout and can crash.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/strings.h"

#define HELPER_PATH HOTPROBE_BIN_TO_LIBEXEC "/compile"
constexpr int HELPER_TIME_LIMIT_SECONDS = 300;
/* In the input of the action "declare", the identifier between the headers and the program. */
#define HELPER_END_OF_HEADERS "hotprobe_end_of_headers"

/* The helper reads stdin and prints its messages. It writes the rest to these descriptors. */
enum {
	HELPER_RESULT_DESCRIPTOR = 3,
	HELPER_SOURCES_DESCRIPTOR,     /* the files that it read, one a line */
	HELPER_PRECOMPILED_DESCRIPTOR, /* which a precompile writes, and a compile reads unless
					  empty */
	HELPER_GATE_DESCRIPTOR,        /* a pipe that is closed once its input is there */
	HELPER_DESCRIPTOR_COUNT,
};

struct helper_output {
	char *messages; /* NULL unless it ran to its own end */
	char *result;
	size_t result_size;
	char *sources;
};

struct helper {
	pid_t pid;
	int descriptors[HELPER_DESCRIPTOR_COUNT], gate;
	int feeding_error;
};

/*
 * It links its libraries while its input is being made. `arguments` lacks the program's name, and
 * `precompiled` may be -1. After a start that succeeds, both of the other steps must follow.
 */
[[nodiscard]] bool helper_start(struct helper *helper, const strings *arguments, int precompiled);
void helper_feed(struct helper *helper, const char *text);
/* The run is given up once `interrupt` is readable. */
[[nodiscard]] bool helper_finish(struct helper *helper, int interrupt,
				 struct helper_output *output);
void helper_output_release(struct helper_output *output);
