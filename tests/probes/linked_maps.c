/* Uses a program array, a map of maps and an LPM trie, at the exit of the process PID. */
struct prefix {
	u32 length;
	u8 address[4];
};

BPF_PROG_ARRAY(steps, 4);
BPF_ARRAY(even, u64, 1);
BPF_ARRAY(odd, u64, 1);
BPF_HASH_OF_MAPS(by_parity, u32, "even", 4);
BPF_LPM_TRIE(routes, struct prefix, u32, 16);
BPF_HASH(results, u32, u64);

HOTPROBE_ENTRY(steps, 2, route);
HOTPROBE_ENTRY(by_parity, 100, even);
HOTPROBE_ENTRY(by_parity, 101, odd);

int route(struct bpf_raw_tracepoint_args *ctx)
{
	struct prefix wide = { 8, { 10 } }, narrow = { 16, { 10, 1 } };
	struct prefix host = { 32, { 10, 1, 2, 3 } };
	u32 first = 1, second = 2;

	routes.update(&wide, &first);
	routes.update(&narrow, &second);

	u32 *found = routes.lookup(&host);
	if (found)
		results.increment(*found);
	return 0;
}

RAW_TRACEPOINT_PROBE(sched_process_exit)
{
	u32 key = 101, index = 0;

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;

	void *inner = by_parity.lookup(&key);
	u64 *value = inner ? bpf_map_lookup_elem(inner, &index) : NULL;
	if (value)
		*value = 7;
	steps.call(ctx, 2);
	results.increment(99);
	return 0;
}
