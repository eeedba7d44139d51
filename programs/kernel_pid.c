/*
 * Finds the kernel's own number for a process that the caller's PID namespace calls PID. No helper
 * does that, so it walks the list of processes, a few at each run.
 */
#include "include/kernel.h"

#include "include/task.h"

#define STEPS 64

BPF_ARRAY(search, struct pid_search, 1);

int search_on(struct bpf_raw_tracepoint_args *ctx)
{
	int zero = 0;
	struct pid_search *state = search.lookup(&zero);

	if (!state)
		return 0;

	struct task task = { (
		struct task_struct *)(state->next
					      ?: (u64)FETCH(CURRENT_TASK.pointer->group_leader)) };
	for (int step = 0; step < STEPS; step++) {
		if (visible_id(task, false) == PID) {
			state->found = kernel_id(task, false);
			return 0;
		}
		task.pointer = (void *)FETCH(task.pointer->tasks.next) -
			       (u64)ADDRESS_OF(((struct task_struct *)0)->tasks);
	}
	state->next = (u64)task.pointer;
	return 0;
}
