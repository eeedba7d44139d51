/* Lists of the machine's tasks, from /proc and the cgroup file system. */
#pragma once

#include "system/tasks.h"

void task_ids_sort(task_ids *ids);
bool task_ids_contain(const task_ids *sorted_ids, pid_t id);

task_ids list_processes(void);
/* Sorted: the processes below these processes and threads, without those themselves. */
task_ids list_descendants(const task_ids *processes, const task_ids *threads);
/* Sorted: the threads in and below a cgroup v2. */
task_ids list_cgroup_threads(const char *directory);

struct thread_status {
	pid_t tid, pid, parent;
	char state; /* the letter that ps shows */
	char comm[16];
};

/* False if the thread has gone. It sets no error. */
[[nodiscard]] bool thread_read_status(pid_t pid, pid_t tid, struct thread_status *status);
