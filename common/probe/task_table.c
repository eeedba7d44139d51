#include "probe/task_table.h"

#include "include/shared.h"
#include "probe/attach.h"
#include "probe/map.h"
#include "system/tasks.h"

/* `max_entries` is 0 for a map that is open already. */
[[nodiscard]] static int open_hash(struct probe *probe, size_t entry_size, uint32_t max_entries)
{
	return probe_map(probe, &(struct map_shape){ "task_table", BPF_MAP_TYPE_HASH,
						     sizeof(uint64_t), entry_size, max_entries });
}

bool task_table_start(struct probe *probe, size_t entry_size)
{
	return open_hash(probe, entry_size, tasks_table_size()) >= 0 &&
	       attach_raw_tracepoint(probe, "free_entry", "sched_process_free");
}

struct walk {
	task_entry_visitor *visit;
	void *context;
};

static void visit_slot(const void *key, const void *value, void *context)
{
	const struct walk *walk = context;
	const struct task_slot_header *header = value;

	if (header->address)
		walk->visit(header + 1, walk->context);
}

static void visit_hash_entry(const void *key, const void *value, void *context)
{
	const struct walk *walk = context;

	walk->visit(value, walk->context);
}

bool task_table_walk(struct probe *probe, size_t entry_size, task_entry_visitor *visit,
		     void *context)
{
	size_t slot_size = sizeof(struct task_slot_header) + roundup(entry_size, sizeof(uint64_t));
	int slots = probe_map(probe, &(struct map_shape){ "task_slots", BPF_MAP_TYPE_ARRAY,
							  sizeof(int), slot_size });
	int hash = open_hash(probe, entry_size, 0);
	struct walk walk = { visit, context };

	return slots >= 0 && hash >= 0 &&
	       map_walk(&(struct map_walk){ slots, sizeof(int), slot_size, .visit = visit_slot,
					    &walk }) &&
	       map_walk(&(struct map_walk){ hash, sizeof(uint64_t), entry_size,
					    .visit = visit_hash_entry, &walk });
}
