/* Overfills a buffer and a table, with an entry for each switch away from the process PID. */
struct switched {
	u64 padding[16];
};

BPF_ARRAY(produced, u64, 1);
BPF_RINGBUF_OUTPUT(small_ring, 1);
BPF_HASH(small_table, u64, u64, 8);

RAW_TRACEPOINT_PROBE(sched_switch)
{
	struct switched event = {};
	u64 now = bpf_ktime_get_ns();

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	produced.atomic_increment(0);
	small_ring.ringbuf_output(&event, sizeof(event), 0);
	small_table.update(&now, &now);
	return 0;
}
