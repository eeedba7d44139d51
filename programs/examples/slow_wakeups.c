/*
 * Each time that a woken thread waits long for a CPU, and who was on it.
 *
 *   hotprobe run slow_wakeups.c --set MIN_US=5000
 */
#include <linux/sched.h>

#ifndef MIN_US
#define MIN_US 1000
#endif

struct slow_wakeup {
	u32 tid;
	char comm[TASK_COMM_LEN];
	u64 waited_us;
	char after[TASK_COMM_LEN];
};

BPF_HASH(woken_ns, u32, u64);
BPF_RINGBUF_OUTPUT(slow, 64);

/* A raw tracepoint gets the kernel's own arguments. libbcc turns `task->pid` into a safe read. */
RAW_TRACEPOINT_PROBE(sched_wakeup)
{
	struct task_struct *task = (struct task_struct *)ctx->args[0];
	u32 tid = task->pid;
	u64 now = bpf_ktime_get_ns();

	if (PID == -1 || task->tgid == PID)
		woken_ns.update(&tid, &now);
	return 0;
}

RAW_TRACEPOINT_PROBE(sched_switch)
{
	struct task_struct *next = (struct task_struct *)ctx->args[2];
	struct slow_wakeup event = { .tid = next->pid };
	u32 previous_tid = bpf_get_current_pid_tgid();

	/* A thread can be woken before it has left its CPU. That starts no wait. */
	woken_ns.delete(&previous_tid);

	u64 *woken = woken_ns.lookup(&event.tid);
	if (!woken)
		return 0;
	event.waited_us = (bpf_ktime_get_ns() - *woken) / 1000;
	woken_ns.delete(&event.tid);
	if (event.waited_us < MIN_US)
		return 0;
	bpf_probe_read_kernel_str(event.comm, sizeof(event.comm), next->comm);
	bpf_get_current_comm(event.after, sizeof(event.after));
	slow.ringbuf_output(&event, sizeof(event), 0);
	return 0;
}
