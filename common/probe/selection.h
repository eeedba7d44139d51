/* Which tasks to trace: the other side of programs/include/selection.h and task.h. */
#pragma once

#include "probe/probe.h"
#include "system/process_tree.h"

/* IDs add up to one set; a name and a cgroup narrow it. All zeroes selects every task. */
struct selection {
	task_ids processes, threads;
	bool follow_children;
	const char *comm;
	const char *cgroup;
	/* Set by selection_resolve(). */
	char *cgroup_directory;
	uint64_t cgroup_id;
	int listed_ids_map; /* set by selection_start() for `follow_children` */
};

bool selection_is_everything(const struct selection *selection);

/* Checks that each task and the cgroup exist, and moves the ID of a non-leader to `threads`. */
[[nodiscard]] bool selection_resolve(struct selection *selection);
void selection_set_parameters(const struct selection *selection, struct parameters *parameters);
/* Call before the command's own functions are loaded. */
[[nodiscard]] bool selection_start(struct selection *selection, struct probe *probe,
				   bool has_kernel_types);
void selection_release(struct selection *selection);

typedef ARRAY_OF(struct thread_status) thread_statuses;

/* The selected threads that exist now, without zombies. */
thread_statuses selection_list_threads(const struct selection *selection);
/* How many descendants of the selected processes exist now, and are not selected. */
size_t selection_count_left_out(const struct selection *selection);
