/* Processes and threads, by the IDs of the caller's PID namespace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

/* PID_MAX_LIMIT on 64-bit kernels. */
constexpr int TASK_ID_LIMIT = 4194304;

typedef ARRAY_OF(pid_t) task_ids;

struct task_status {
	pid_t pid;
	char state; /* the letter that ps shows */
	char comm[16];
};

/* `id` may be any thread's. */
[[nodiscard]] bool task_read_status(pid_t id, struct task_status *status);
/* Appends the entries of a directory of /proc that are IDs. */
void task_list_directory(const char *path, task_ids *ids);
/* Appends nothing if the process has gone. */
void task_list_threads(pid_t pid, task_ids *threads);
bool thread_exists(pid_t pid, pid_t tid);
/* A descriptor that becomes readable when the whole process has exited. */
[[nodiscard]] int task_open_process(pid_t pid);

bool tasks_in_initial_namespace(void);
/* How many entries a table of all threads needs, with room for the machine to get busier. */
[[nodiscard]] uint32_t tasks_table_size(void);
