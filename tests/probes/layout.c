/*
 * At the exit of the process PID, reads members that lie far into task_struct, after its padding.
 */
#include <linux/sched.h>

struct seen {
	u32 pid, parent;
	int nice;
	char comm[16];
};

BPF_ARRAY(seen, struct seen, 1);

int on_exit(void *ctx)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	int zero = 0;
	struct seen *result = seen.lookup(&zero);

	if (!result || bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	result->pid = task->tgid;
	result->parent = task->real_parent->tgid;
	result->nice = task->static_prio - 120;
	bpf_probe_read_kernel_str(result->comm, sizeof(result->comm), task->comm);
	return 0;
}
