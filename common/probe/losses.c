#include "probe/losses.h"

#include "probe/map.h"

static const struct {
	const char *name, *explanation;
	bool is_in_events; /* its unit is that of what the command counts */
} causes[] = {
	[LOSS_TABLE_FULL] = { "table_full", "events that a full table could not take", true },
	[LOSS_BUFFER_FULL] = { "buffer_full", "events that a full buffer could not take", true },
	[LOSS_CONTEXT_DROPPED] = { "context_dropped",
				   "events of other tasks that a full buffer could not take" },
	[LOSS_TASK_UNTRACKED] = { "task_untracked",
				  "events of tasks that a full table could not take", true },
	[LOSS_UNPAIRED] = { "unpaired", "events whose partner never came", true },
	[LOSS_THROTTLED] = { "throttled",
			     "spans in which the kernel stopped sampling, as too fast" },
	[LOSS_UNREADABLE] = { "unreadable", "readings of a counter that failed" },
	[LOSS_UNWRITTEN] = { "unwritten", "captures that could not be written" },
	[LOSS_SKIPPED] = { "skipped", "events for which the kernel did not run the program", true },
	[LOSS_NOT_COUNTED] = { "not_counted", "intervals in which a CPU's counters never ran" },
	[LOSS_EVICTED] = { "evicted", "entries that an LRU map dropped to make room" },
};

bool losses_add_from_probe(struct losses *losses, struct probe *probe, const char *map_name)
{
	int map = probe_map(probe, &(struct map_shape){ map_name, BPF_MAP_TYPE_ARRAY, sizeof(int),
							.value_size = sizeof(uint64_t) });

	for (int cause = 0; map >= 0 && cause < LOSS_CAUSES; cause++) {
		uint64_t count;

		if (!map_read(map, &cause, &count))
			return false;
		losses->counts[cause] += count;
	}
	return map >= 0;
}

static bool compares_with_counted(const struct losses *losses, enum loss cause)
{
	return losses->counts_only_buffers ? cause == LOSS_BUFFER_FULL : causes[cause].is_in_events;
}

uint64_t losses_get_total(const struct losses *losses, enum loss cause)
{
	uint64_t total = losses->counted;

	for (enum loss other = 0; other < LOSS_CAUSES; other++)
		total += compares_with_counted(losses, other) ? losses->counts[other] : 0;
	return compares_with_counted(losses, cause) ? total : 0;
}

const char *loss_name(enum loss cause)
{
	return causes[cause].name;
}

const char *loss_explanation(enum loss cause)
{
	return causes[cause].explanation;
}
