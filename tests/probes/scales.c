/* A map named ranged_ must show a count in 512 -> 1023, and one named raw_N a count at N. */
struct named_key {
	u32 bucket;
	char comm[16];
	u32 cpu;
};

BPF_HISTOGRAM(ranged_direct);
BPF_HISTOGRAM(ranged_log2);
BPF_HISTOGRAM(ranged_function);
BPF_HISTOGRAM(ranged_subprogram);
BPF_HISTOGRAM(ranged_macro);
BPF_HISTOGRAM(ranged_clamped);
BPF_HISTOGRAM(ranged_less_one);
BPF_HISTOGRAM(ranged_member, struct named_key);
BPF_HISTOGRAM(ranged_declared);
BPF_HISTOGRAM(ranged_branch);
BPF_HISTOGRAM(unused_branch);
BPF_HISTOGRAM(raw_5);
BPF_HISTOGRAM(raw_6);
BPF_HISTOGRAM(raw_7);
BPF_HISTOGRAM(raw_10);
BPF_HISTOGRAM(raw_20);

HOTPROBE_SCALE(ranged_declared, log2);
HOTPROBE_SCALE(raw_10, linear);

#define GET_SLOT(value) bpf_log2l(value)

u64 thousand = 1000;

static int get_slot(u64 value)
{
	return bpf_log2l(value);
}

static __attribute__((__noinline__)) int get_slot_by_call(u64 value)
{
	return bpf_log2l(value);
}

RAW_TRACEPOINT_PROBE(sched_process_exit)
{
	struct named_key key = {};
	int slot = bpf_log2l(1000);

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	ranged_direct.increment(slot);
	ranged_log2.atomic_increment(bpf_log2(thousand));
	ranged_function.increment(get_slot(thousand));
	ranged_subprogram.increment(get_slot_by_call(thousand));
	ranged_macro.increment(GET_SLOT(thousand));
	ranged_less_one.increment(bpf_log2l(thousand) - 1);
	ranged_declared.increment(9);
	if (thousand)
		ranged_branch.increment(bpf_log2l(thousand));
	else
		unused_branch.increment(3);
	slot = bpf_log2l(thousand);
	if (slot > 26)
		slot = 26;
	ranged_clamped.increment(slot);
	key.bucket = bpf_log2l(thousand);
	bpf_get_current_comm(key.comm, sizeof(key.comm));
	ranged_member.increment(key);

	slot = 5;
	raw_5.increment(slot);
	raw_6.increment(thousand ? 6 : bpf_log2l(bpf_ktime_get_ns()));
	raw_7.increment(7);
	if (!thousand)
		raw_7.increment(bpf_log2l(bpf_ktime_get_ns()));
	raw_10.increment(bpf_log2l(thousand));
	raw_20.increment(2 * bpf_log2l(thousand));
	return 0;
}
