/*
 * How often each of some kernel functions is called.
 *
 *   hotprobe run function_counts.c --interval 1 --clear
 *   hotprobe run function_counts.c --attach 'count_call=kprobe:tcp_*'
 */
// attach: count_call=kprobe:vfs_*
#include <uapi/linux/ptrace.h>

/* A ksym_t prints as the function that holds the address. A per-CPU map needs no atomic add. */
BPF_PERCPU_HASH(calls, ksym_t, u64, 4096);

int count_call(struct pt_regs *ctx)
{
	ksym_t address = PT_REGS_IP(ctx);
	u64 zero = 0;

	/* PID is -1 unless -p or a command after -- sets it. */
	if (PID != -1 && bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;

	u64 *count = calls.lookup_or_try_init(&address, &zero);
	if (count)
		++*count;
	return 0;
}
