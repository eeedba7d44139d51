/* Sums a function's first argument and its result, and counts samples by user stack. */
#include <uapi/linux/ptrace.h>

struct place {
	u32 tgid;
	ustack_t stack;
};

BPF_ARRAY(sums, u64, 3);
BPF_STACK_TRACE(stacks, 4096);
BPF_HASH(places, struct place, u64);

int on_entry(struct pt_regs *ctx, long argument)
{
	if (bpf_get_current_pid_tgid() >> 32 == PID)
		sums.atomic_increment(0, argument);
	return 0;
}

int on_return(struct pt_regs *ctx)
{
	if (bpf_get_current_pid_tgid() >> 32 == PID)
		sums.atomic_increment(1, PT_REGS_RC(ctx));
	return 0;
}

int count(void *ctx)
{
	if (bpf_get_current_pid_tgid() >> 32 == PID)
		sums.atomic_increment(2);
	return 0;
}

int sample(void *ctx)
{
	struct place place = { bpf_get_current_pid_tgid() >> 32 };

	if (place.tgid == PID) {
		place.stack = stacks.get_stackid(ctx, BPF_F_USER_STACK);
		places.atomic_increment(place);
	}
	return 0;
}
