/* Fills a map of each kind with known values, at the exit of the process PID. */
enum colour {
	RED,
	GREEN = 7
};

struct inner {
	s8 small;
	u16 triple[3];
};

struct everything {
	char name[8];
	s64 negative;
	struct inner inner[2];
	unsigned __int128 wide;
	__int128 wide_negative;
	u8 bytes[2];
	u32 low : 3;
	int high : 5;
	bool flag;
	enum colour colour;
	union {
		u32 whole;
		u16 half;
	};
	int grid[2][2];
	u64 largest;
};

struct section {
	u32 disk;
	u64 slot;
};

BPF_HASH(hash, int, struct everything, 4);
BPF_TABLE("lru_hash", u32, u64, recent, 1024);
BPF_ARRAY(array, s32, 3);
BPF_PERCPU_HASH(per_cpu_hash, u32, u64);
BPF_HISTOGRAM(sizes);
BPF_HISTOGRAM(sizes_by_disk, struct section);
BPF_QUEUE(queue, u32, 8);
BPF_STACK(stack, u32, 8);
BPF_PERF_OUTPUT(by_perf);
BPF_RINGBUF_OUTPUT(by_ring, 8);

TRACEPOINT_PROBE(sched, sched_process_exit)
{
	struct everything all;
	int key = -1, second = 1;
	u32 one = 1, two = 2;

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	__builtin_memset(&all, 0, sizeof(all));
	all.name[0] = 'h';
	all.name[1] = 'i';
	all.negative = -5000000000;
	all.inner[1].small = -3;
	all.inner[1].triple[2] = 65535;
	all.wide = (unsigned __int128)1 << 100;
	all.wide_negative = -2;
	all.bytes[0] = 200;
	all.low = 5;
	all.high = -4;
	all.flag = true;
	all.colour = GREEN;
	all.whole = 0x10002;
	all.grid[1][0] = 9;
	all.largest = ~0ULL;
	hash.update(&key, &all);
	by_perf.perf_submit(args, &all, sizeof(all));
	by_ring.ringbuf_output(&all, sizeof(all), 0);

	u64 count = 11;
	s32 value = -12;
	recent.update(&one, &count);
	per_cpu_hash.update(&two, &count);
	array.update(&second, &value);
	queue.push(&one, 0);
	queue.push(&two, 0);
	stack.push(&one, 0);
	stack.push(&two, 0);

	struct section section;
	__builtin_memset(&section, 0, sizeof(section));
	section.disk = 8;
	section.slot = bpf_log2l(100);
	sizes.increment(bpf_log2l(1000), 3);
	sizes_by_disk.increment(section);
	return 0;
}
