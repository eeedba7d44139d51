/* Four events for each switch away from the process PID. */
struct event {
	u64 time;
	u32 tid;
	u32 index;
	char comm[16];
};

#ifdef RING
BPF_RINGBUF_OUTPUT(events, 1024);
#else
BPF_PERF_OUTPUT(events);
#endif

TRACEPOINT_PROBE(sched, sched_switch)
{
	struct event event = { bpf_ktime_get_ns(), bpf_get_current_pid_tgid() };

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	bpf_get_current_comm(event.comm, sizeof(event.comm));
#pragma unroll
	for (int i = 0; i < 4; i++) {
		event.index = i;
#ifdef RING
		events.ringbuf_output(&event, sizeof(event), 0);
#else
		events.perf_submit(args, &event, sizeof(event));
#endif
	}
	return 0;
}
