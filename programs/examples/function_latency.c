/*
 * How long a kernel function takes, in microseconds.
 *
 *   hotprobe run function_latency.c
 *   hotprobe run function_latency.c --attach on_entry=kprobe:vfs_write \
 *                                   --attach on_return=kretprobe:vfs_write
 */
// attach: on_entry=kprobe:vfs_read
// attach: on_return=kretprobe:vfs_read
#include <uapi/linux/ptrace.h>

BPF_HASH(entered_ns, u32, u64);
BPF_HISTOGRAM(microseconds);

int on_entry(struct pt_regs *ctx)
{
	u64 ids = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();
	u32 tid = ids;

	if (PID == -1 || ids >> 32 == PID)
		entered_ns.update(&tid, &now);
	return 0;
}

int on_return(struct pt_regs *ctx)
{
	u32 tid = bpf_get_current_pid_tgid();
	u64 *entered = entered_ns.lookup(&tid);

	/* A call that began before the trace has no entry. */
	if (!entered)
		return 0;
	microseconds.atomic_increment(bpf_log2l((bpf_ktime_get_ns() - *entered) / 1000));
	entered_ns.delete(&tid);
	return 0;
}
