/* Sends records whose sizes do not tell their types, at the exit of the process PID. */
enum status {
	STATUS_ERROR = -2,
	STATUS_OK
};

struct start {
	u32 type;
	char path[64];
};

struct stop {
	u32 type, code;
	enum status status;
};

struct packet {
	u16 count;
	u16 ports[];
};

BPF_PERF_OUTPUT(addresses);
BPF_PERF_OUTPUT(by_perf);
BPF_RINGBUF_OUTPUT(by_ring, 1);

u32 port_count = 3;

RAW_TRACEPOINT_PROBE(sched_process_exit)
{
	static const struct start start = { 1, "/bin" };
	struct stop stop = { 2, 3, -13 };
	unsigned char mac[6] = { 0x52, 0x54, 0, 0x12, 0x34, 0x56 };
	u16 words[8] = { 3, 80, 443, 22, 9, 9, 9, 9 };
	u8 address[4] = { 10, 0, 0, 1 };

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	addresses.perf_submit(ctx, address, sizeof(address));
	by_perf.perf_submit(ctx, (void *)&start, sizeof(stop));
	by_perf.perf_submit(ctx, (void *)&stop, sizeof(stop));
	by_perf.perf_submit(ctx, (struct packet *)words, 2 + 2 * (port_count & 7));
	by_ring.ringbuf_output((void *)&start, sizeof(stop), 0);
	by_ring.ringbuf_output(&stop, 2 * sizeof(u32), 0);
	by_ring.ringbuf_output(&mac, sizeof(mac), 0);

	struct stop *reserved = by_ring.ringbuf_reserve(sizeof(*reserved));
	if (reserved) {
		*reserved = (struct stop){ 4, 5, STATUS_ERROR };
		by_ring.ringbuf_submit(reserved, 0);
	}
	bpf_trace_printk("%pI4 %pM", address, mac);
	return 0;
}
