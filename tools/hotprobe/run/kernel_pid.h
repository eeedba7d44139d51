#pragma once

#include "command/command.h"

/* The number that probes see for a process, which differs if the caller is in a PID namespace. */
[[nodiscard]] bool kernel_pid_of(const struct run *run, pid_t pid, int64_t *kernel_pid);
