/* Each map's name starts with what --clear must do to it. */
struct statistics {
	u64 count, total, maximum;
};

struct interval {
	u64 last_ns, total_ns;
};

BPF_HASH(cleared_increment, u32);
BPF_HASH(cleared_initialized, u32, struct statistics);
BPF_HASH(cleared_inserted, u32);
BPF_HASH(cleared_looked_up_again, u32);
BPF_HASH(cleared_updated, u32);
BPF_HASH(cleared_rewritten, u32);
BPF_ARRAY(cleared_maximum, u64, 1);
BPF_HASH(cleared_declared, u32);
BPF_HASH(kept_through_function, u32);
BPF_HASH(kept_filter, u32);
BPF_HASH(kept_either, u32);
BPF_HASH(kept_seen, u32);
BPF_HASH(kept_insert_result, u32);
BPF_HASH(kept_members, u32);
BPF_HASH(kept_interval, u32, struct interval);
BPF_HASH(kept_deadline, u32, struct interval);
BPF_HASH(kept_pending, u32, struct interval);
BPF_ARRAY(kept_threshold, u64, 1);
BPF_HASH(kept_deleted, u32);
BPF_HASH(kept_declared, u32);

HOTPROBE_ROLE(cleared_declared, output);
HOTPROBE_ROLE(kept_declared, state);

static __attribute__((__noinline__)) u64 get_elapsed(const u64 *start_ns)
{
	return bpf_ktime_get_ns() - *start_ns;
}

static void use_outputs(u32 key, u64 now)
{
	struct statistics empty = {};
	u64 zero = 0, one = 1, *entry;
	int index = 0;

	cleared_updated.update(&key, &now);
	if ((entry = cleared_inserted.lookup(&key)))
		++*entry;
	else
		cleared_inserted.update(&key, &one);

	entry = cleared_rewritten.lookup(&key);
	u64 next = entry ? *entry + 1 : 1;
	cleared_rewritten.update(&key, &next);

	if ((entry = cleared_maximum.lookup(&index)) && now > *entry)
		*entry = now;

	struct statistics *statistics = cleared_initialized.lookup_or_try_init(&key, &empty);
	if (!statistics)
		return;
	statistics->count++;
	statistics->total += now;
	if (now > statistics->maximum)
		statistics->maximum = now;

	if (!(entry = cleared_looked_up_again.lookup(&key))) {
		cleared_looked_up_again.update(&key, &zero);
		if (!(entry = cleared_looked_up_again.lookup(&key)))
			return;
	}
	lock_xadd(entry, 1);
	cleared_increment.increment(key);
}

static void use_state(u32 key, u64 now)
{
	struct interval empty = {};
	u64 one = 1, *entry;
	int index = 0;

	if ((entry = kept_through_function.lookup(&key)))
		cleared_increment.increment(1, get_elapsed(entry));
	kept_through_function.update(&key, &now);
	if (kept_filter.lookup(&key))
		cleared_increment.increment(2);
	if (kept_either.lookup(&key) || now & 1)
		cleared_increment.increment(3);
	else
		kept_either.update(&key, &one);
	if (!kept_seen.lookup(&key)) {
		kept_seen.update(&key, &one);
		cleared_increment.increment(4);
	}
	if (kept_insert_result.insert(&key, &one) == 0)
		cleared_increment.increment(5);
	if ((entry = kept_members.lookup(&key)))
		++*entry;
	if ((entry = kept_threshold.lookup(&index)) && ++*entry > 100)
		cleared_increment.increment(6);

	struct interval *interval = kept_interval.lookup_or_try_init(&key, &empty);
	if (interval) {
		interval->total_ns += now - interval->last_ns;
		interval->last_ns = now;
	}
	if ((interval = kept_deadline.lookup_or_try_init(&key, &empty)) &&
	    now > interval->last_ns) {
		interval->total_ns++;
		interval->last_ns = now + 1000;
	}
	if ((interval = kept_pending.lookup_or_try_init(&key, &empty))) {
		interval->total_ns += interval->last_ns;
		interval->last_ns = now;
	}
	kept_deleted.delete(&key);
	cleared_declared.delete(&key);
	kept_declared.increment(key);
}

RAW_TRACEPOINT_PROBE(sched_process_exit)
{
	u64 ids = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();

	if (ids >> 32 != PID)
		return 0;
	use_state(ids, now);
	use_outputs(ids, now);
	return 0;
}
