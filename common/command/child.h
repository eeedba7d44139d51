/*
 * The command after "--". It is forked early, so that its PID is known, and waits for the probes.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

constexpr int EXIT_CANNOT_START = 127;

/* All zeroes is no child. */
struct child {
	pid_t pid;
	int channel;
	const char *name;
};

/* Call before the process changes its signals or limits, which the child would inherit. */
[[nodiscard]] bool child_fork(struct child *child, char **argv, bool stdout_to_stderr);
/* Lets it exec, and fails if it cannot. */
[[nodiscard]] bool child_release(struct child *child);
/*
 * Sends SIGTERM unless it has exited, and gives it a moment. Returns its status as a shell would.
 */
[[nodiscard]] int child_finish(struct child *child);
