/* Counts the switches away from the process PID, in each way that there is. */
BPF_HASH(by_hash, u32, u64);
BPF_PERCPU_ARRAY(by_cpu, u64, 1);
BPF_HASH(assigned, u32, u64);

RAW_TRACEPOINT_PROBE(sched_switch)
{
	u32 zero = 0;

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	by_hash.atomic_increment(zero);
	by_cpu.increment(0);

	u64 constant = 42;
	assigned.update(&zero, &constant);
	return 0;
}
