/* Eight new entries for each switch away from the process PID. */
BPF_HASH(entries, u64, u64, SIZE);

TRACEPOINT_PROBE(sched, sched_switch)
{
	u64 now = bpf_ktime_get_ns();

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
#pragma unroll
	for (int i = 0; i < 8; i++) {
		u64 key = now * 8 + i, value = bpf_get_prandom_u32();

		entries.update(&key, &value);
	}
	return 0;
}
