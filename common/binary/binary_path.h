/* Finds the file that the PATH of a SPEC names: a path, a command, or a library such as "libc". */
#pragma once

#include <sys/types.h>

/* The caller frees the strings and closes the descriptor. */
struct binary_path {
	char *path; /* including `root` */
	char *root; /* "" or "/proc/PID/root" */
	int descriptor;
};

/*
 * Unless `pid` is 0, that process's mappings and root directory are searched first, so that a name
 * means what it does inside the process's container.
 */
[[nodiscard]] bool binary_path_open(const char *name, pid_t pid, struct binary_path *found);
