/* A cgroup's own figure for the time that its CPU quota held it back. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The directory of the process's cgroup for the CPU controller, v1 or v2, or NULL. */
[[nodiscard]] char *quota_find_cgroup(pid_t pid);

/* Summed over CPUs, for the cgroup and those above it. False if none of them keeps the figure. */
[[nodiscard]] bool quota_read_throttled(const char *cgroup, uint64_t *ns);
