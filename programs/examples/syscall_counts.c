/*
 * How often each program makes each system call, by the call's number.
 *
 *   hotprobe run syscall_counts.c --duration 5
 */
struct caller {
	char comm[16];
	u32 number;
};

BPF_PERCPU_HASH(calls, struct caller, u64);

/* Its arguments are the user's registers and the number. */
RAW_TRACEPOINT_PROBE(sys_enter)
{
	struct caller caller = { .number = ctx->args[1] };
	u64 zero = 0;

	if (PID != -1 && bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	bpf_get_current_comm(caller.comm, sizeof(caller.comm));

	u64 *count = calls.lookup_or_try_init(&caller, &zero);
	if (count)
		++*count;
	return 0;
}
