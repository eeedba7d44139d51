/* Counts calls, and the results of returns. */
#include <uapi/linux/ptrace.h>

BPF_ARRAY(calls, u64, 1);
BPF_HASH(results, long, u64);

int on_call(void *ctx)
{
	if (bpf_get_current_pid_tgid() >> 32 == PID)
		calls.increment(0);
	return 0;
}

int on_return(struct pt_regs *ctx)
{
	if (bpf_get_current_pid_tgid() >> 32 == PID)
		results.increment(PT_REGS_RC(ctx));
	return 0;
}
