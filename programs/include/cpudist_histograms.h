/* Where cpudist counts an interval: in its CPU's histogram, or with SPLIT in its task's. */
#pragma once

#include "aggregation.h"
#include "identity.h"

/* Two buffers for each reason. */
BPF_PERCPU_ARRAY(histograms, struct cpu_histogram, 2 * REASON_COUNT);

static void read_owner(struct task task, u64 now_ns, struct owner *owner)
{
	struct cached_identity *cached =
		SPLIT == SPLIT_NONE ? NULL : identify(task, SPLIT == SPLIT_THREAD, now_ns);

	if (cached)
		*owner = (struct owner){ cached->identity, cached->name };
}

static void count_for_task(const struct owner *owner, u32 reason, u32 slot, u64 duration_ns)
{
	struct aggregation_key key = { owner->identity, reason, slot, bpf_get_smp_processor_id() };
	u32 hash = (key.identity.ids.pid + key.identity.ids.tid) * 37 + reason * 128 + slot;
	struct aggregation_value *sums = find_sums(&key, hash, 1);

	if (!sums)
		return;
	sums->count++;
	sums->total_ns += duration_ns;
	if (duration_ns > sums->max_ns)
		sums->max_ns = duration_ns;
	keep_newer_name(&sums->name, &owner->name);
}

static void count_interval(const struct owner *owner, u32 reason, u64 duration_ns)
{
	/* Two CPUs' clocks can be a few nanoseconds apart. */
	if ((s64)duration_ns < 0)
		duration_ns = 0;

	u64 slot = slot_of(duration_ns, LOG2_UNIT_NS);
	if (SPLIT != SPLIT_NONE) {
		count_for_task(owner, reason, slot, duration_ns);
		return;
	}

	int index = 2 * reason + get_buffer_index();
	struct cpu_histogram *histogram = histograms.lookup(&index);
	/* Or the compiler checks one copy and indexes with another, which old verifiers reject. */
	asm volatile("" : "+r"(slot));
	if (!histogram || slot >= SLOT_COUNT)
		return;
	histogram->counts[slot]++;
	histogram->total_ns += duration_ns;
	if (duration_ns > histogram->max_ns)
		histogram->max_ns = duration_ns;
}
