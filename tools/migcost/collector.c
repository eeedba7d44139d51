#include "collector.h"

#include "attach/kprobe.h"
#include "base/log.h"
#include "probe/attach.h"
#include "probe/cpu_set.h"
#include "probe/task_table.h"

static void add_sums(const void *key_bytes, const void *value_bytes, void *context)
{
	struct collector *collector = context;
	const struct aggregation_key *key = key_bytes;
	const struct aggregation_value *sums = value_bytes;

	if (key->from >= CPUS_LIMIT || key->to >= CPUS_LIMIT ||
	    (collector->has_counted_source &&
	     (key->from != collector->counted_source || key->kind >= MOVE_KINDS)))
		return;

	enum distance distance = topology_distance(collector->topology, key->from, key->to);
	costs_add(&collector->costs, key, sums, distance, collector->keeps_pair_percentiles);
	if (key->kind < MOVE_KINDS && collector->keeps_matrix) {
		struct matrix_cell *cell =
			matrix_ensure(&collector->matrix, key->from, key->to, distance);

		cell->count += sums->count;
		cell->total_ns += sums->total_ns;
	}
}

/* They have no pair of CPUs, so they are reported only when every pair is. */
[[nodiscard]] static bool collect_untimed_moves(struct collector *collector)
{
	uint64_t total;

	if (collector->has_counted_source || cpus_count(&collector->cpu_lists[LIST_FROM]) ||
	    cpus_count(&collector->cpu_lists[LIST_TO]))
		return true;
	if (!map_sum_per_cpu(collector->untimed_moves, 0, &total))
		return false;
	collector->costs.untimed_move_count += total - collector->untimed_total;
	collector->untimed_total = total;
	return true;
}

bool collector_collect(struct collector *collector)
{
	return aggregation_collect(collector->aggregation) && collect_untimed_moves(collector);
}

/* A fault in the program is an error. A kernel that cannot probe the function is not. */
[[nodiscard]] static bool attach_resume(struct collector *collector, struct probe *probe)
{
	if (!probe_parameter(probe, "TIME_RESUME"))
		return true;
	if (probe_load(probe, "on_resume", (struct program_kind){ BPF_PROG_TYPE_KPROBE }) < 0)
		return false;
	/* This is what GCC makes of it, and a search would be most of the start. */
	collector->times_resume =
		attach_kprobe_to_symbol(probe, "on_resume", "finish_task_switch.isra.0") ||
		attach_kprobe(probe, "on_resume", "finish_task_switch", false);
	if (!collector->times_resume)
		log_verbose("%s", error_message());
	probe_set_parameter(probe, "TIME_RESUME", collector->times_resume);
	return true;
}

[[nodiscard]] static bool open_maps(struct collector *collector, struct probe *probe)
{
	struct aggregation_spec sums = { sizeof(struct aggregation_key),
					 sizeof(struct aggregation_value), add_sums, collector };
	struct map_shape untimed_moves = { "untimed_moves", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
					   sizeof(uint64_t) };

	return (collector->aggregation = aggregation_open(probe, &sums)) &&
	       (collector->untimed_moves = probe_map(probe, &untimed_moves)) >= 0 &&
	       cpu_set_start(probe, collector->cpu_lists, LIST_COUNT) &&
	       task_table_start(probe, sizeof(struct task_entry));
}

bool collector_start(struct collector *collector, struct run *run)
{
	struct probe *probe = run->probe;

	collector->topology = topology_new(SYSFS_SYSTEM);
	/* In this order no migration is seen to begin before its other events can be. */
	return open_maps(collector, probe) && attach_resume(collector, probe) &&
	       probe_load_together(probe, (const char *[]){ "on_switch", "on_migrate", "on_waking",
							    "sync_cpu", nullptr }) &&
	       attach_raw_tracepoint(probe, "on_migrate", "sched_migrate_task") &&
	       attach_raw_tracepoint(probe, "on_waking", "sched_waking") &&
	       attach_raw_tracepoint(probe, "on_switch", "sched_switch") &&
	       run_start_aggregation(run, collector->aggregation);
}

void collector_release(struct collector *collector)
{
	aggregation_close(collector->aggregation);
	costs_release(&collector->costs);
	matrix_release(&collector->matrix);
	topology_free(collector->topology);
}
