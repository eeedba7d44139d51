#include "collector.h"

#include <sched.h>

#include "base/clock.h"
#include "probe/attach.h"
#include "probe/cpu_set.h"
#include "probe/double_buffer.h"
#include "probe/task_table.h"

struct collector {
	struct run *run;
	const struct view *view;
	const struct cpus *cpus; /* NULL for all */
	/* With rows for tasks, the aggregation; otherwise the histograms and their buffer. */
	struct aggregation *aggregation;
	struct double_buffer buffer;
	int histograms, cpu_states;
	/* The selected threads that have had no event since the start. */
	thread_statuses unseen_threads;
	bool has_listed_threads;
	task_ids seen_tids;
	struct row *rows;
	uint64_t now_ns;
	uint64_t slot_low_ns[SLOT_COUNT];
};

/* The inverse of slot_of(), which only grows. */
static uint64_t get_slot_low_ns(struct collector *collector, uint32_t slot)
{
	uint64_t *low = &collector->slot_low_ns[MIN(slot, SLOT_COUNT - 1)], high = INT64_MAX;

	for (bool is_known = *low; !is_known && *low < high;) {
		uint64_t middle = *low + (high - *low) / 2;

		if (slot_of(middle, collector->view->log2_unit_ns) < slot)
			*low = middle + 1;
		else
			high = middle;
	}
	return *low;
}

static struct row *get_row(struct collector *collector, const struct owner *owner, uint32_t reason)
{
	struct row_key key = { owner->identity, reason };

	/* Then the ID alone is unique, and the row is also that of a thread from /proc. */
	if (key.identity.start_ns < collector->run->report.start_ns)
		key.identity.start_ns = BEFORE_TRACE;

	struct row *row = HASHED_ENSURE(collector->rows, &key);
	keep_newer_name(&row->name, &owner->name);
	return row;
}

static void add_sums(const void *key_bytes, const void *value_bytes, void *collector)
{
	const struct aggregation_key *key = key_bytes;
	const struct aggregation_value *sums = value_bytes;
	struct histogram *histogram =
		&get_row(collector, &(struct owner){ key->identity, sums->name }, key->reason)
			 ->histogram;

	histogram_add_cell(histogram, (struct histogram_cell){
					      get_slot_low_ns(collector, key->slot), sums->count });
	histogram_add_sums(histogram, sums->total_ns, sums->max_ns);
}

static void add_cpu_histogram(const void *value, unsigned reason, void *collector)
{
	const struct cpu_histogram *cpu = value;
	struct histogram *histogram = &get_row(collector, &(struct owner){}, reason)->histogram;

	for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
		if (cpu->counts[slot])
			histogram_add_cell(histogram, (struct histogram_cell){
							      get_slot_low_ns(collector, slot),
							      cpu->counts[slot] });
	}
	histogram_add_sums(histogram, cpu->total_ns, cpu->max_ns);
}

[[nodiscard]] static bool collect_finished(struct collector *collector)
{
	struct per_cpu_pairs histograms = { collector->histograms, sizeof(struct cpu_histogram),
					    add_cpu_histogram, collector };

	if (collector->aggregation)
		return aggregation_collect(collector->aggregation);
	return double_buffer_swap(&collector->buffer) &&
	       double_buffer_drain(&collector->buffer, &histograms, REASON_BLOCKED) &&
	       (!collector->view->by_reason ||
		double_buffer_drain(&collector->buffer, &histograms, REASON_PREEMPTED));
}

static void add_unfinished(struct collector *collector, const struct owner *owner, uint32_t reason,
			   uint64_t start_ns)
{
	if (start_ns > collector->now_ns)
		return;

	struct row *row = get_row(collector, owner, reason);
	row->unfinished++;
	row->longest_unfinished_ns = MAX(row->longest_unfinished_ns, collector->now_ns - start_ns);
}

/* A CPU that is offline was not polled, and still has its answer of an earlier time. */
[[nodiscard]] static bool collect_running(struct collector *collector, uint64_t polled_after_ns)
{
	AUTO_FREE struct cpu_state *cpus = allocate_zeroed(map_cpu_count(), sizeof(*cpus));

	if (!map_read(collector->cpu_states, &(int){ 0 }, cpus))
		return false;
	for (const struct cpu_state *cpu = cpus; cpu < cpus + map_cpu_count(); cpu++) {
		if (cpu->is_running_traced && cpu->polled_ns >= polled_after_ns)
			add_unfinished(collector, &cpu->running, REASON_BLOCKED,
				       cpu->running_since_ns);
	}
	return true;
}

/* Whether the thread's time off the CPU can end on one of --cpus. */
static bool may_end_on_counted_cpu(const struct collector *collector, pid_t tid)
{
	struct cpus allowed;

	if (!collector->cpus || sched_getaffinity(tid, sizeof(allowed), (cpu_set_t *)&allowed) != 0)
		return true;
	FOR_EACH_CPU (cpu, &allowed) {
		if (cpus_contain(collector->cpus, cpu))
			return true;
	}
	return false;
}

static void add_task_entry(const void *entry_bytes, void *context)
{
	struct collector *collector = context;
	const struct task_entry *entry = entry_bytes;
	bool is_run_queue = collector->view->measure == MEASURE_RUN_QUEUE;
	enum phase phase = sched_get_phase(&entry->sched);

	APPEND(collector->seen_tids, (pid_t)entry->tid);
	if ((phase == PHASE_WAITING || (phase == PHASE_SLEEPING && !is_run_queue)) &&
	    may_end_on_counted_cpu(collector, (pid_t)entry->tid))
		add_unfinished(collector, &entry->owner, entry->reason,
			       is_run_queue ? sched_get_wait_start(&entry->sched)
					    : sched_get_off_cpu_start(&entry->sched));
}

static struct owner get_owner(const struct view *view, const struct thread_status *thread)
{
	struct owner owner = {};

	if (view->split == SPLIT_NONE)
		return owner;
	owner.identity.ids = (struct ids){ view->split == SPLIT_THREAD ? (uint32_t)thread->tid : 0,
					   (uint32_t)thread->pid };
	/* Older than any name from the kernel. A process has its leader's. */
	owner.name.read_ns = thread->tid == thread->pid ? 2 : 1;
	memcpy(owner.name.comm, thread->comm, COMM_SIZE);
	return owner;
}

/* A thread without an entry has not run since the start, so its interval is dated from then. */
static void add_unseen_threads(struct collector *collector)
{
	const struct view *view = collector->view;
	size_t kept_count = 0;

	task_ids_sort(&collector->seen_tids);
	FOR_EACH (thread, collector->unseen_threads) {
		bool is_runnable = thread->state == 'R';

		if (task_ids_contain(&collector->seen_tids, thread->tid) ||
		    (view->measure == MEASURE_RUN_QUEUE && !is_runnable) ||
		    !thread_exists(thread->pid, thread->tid))
			continue;

		struct owner owner = get_owner(view, thread);
		if (may_end_on_counted_cpu(collector, thread->tid))
			add_unfinished(collector, &owner, view->by_reason && is_runnable,
				       collector->run->report.start_ns);
		collector->unseen_threads.items[kept_count++] = *thread;
	}
	collector->unseen_threads.count = kept_count;
	collector->seen_tids.count = 0;
}

[[nodiscard]] static bool collect_off_cpu(struct collector *collector)
{
	struct losses losses = {};

	if (!task_table_walk(collector->run->probe, sizeof(struct task_entry), add_task_entry,
			     collector) ||
	    !losses_add_from_probe(&losses, collector->run->probe, "losses"))
		return false;
	/* A thread can then lack an entry although it has run. */
	if (losses.counts[LOSS_TASK_UNTRACKED])
		collector->unseen_threads.count = 0;
	add_unseen_threads(collector);
	return true;
}

bool collector_take_rows(struct collector *collector, struct row **rows, uint64_t *now_ns)
{
	bool is_on_cpu = collector->view->measure == MEASURE_ON_CPU;

	/*
	 * Not at the start, which it would slow down. And not for an edited program, whose filter
	 * only the kernel can apply.
	 */
	if (!is_on_cpu && !collector->has_listed_threads && !collector->run->has_edited_program)
		collector->unseen_threads = selection_list_threads(&collector->run->selection);
	collector->has_listed_threads = true;

	uint64_t polled_after_ns = monotonic_ns();
	if (!collect_finished(collector))
		return false;
	*now_ns = collector->now_ns = monotonic_ns();
	if (!(is_on_cpu ? collect_running(collector, polled_after_ns) : collect_off_cpu(collector)))
		return false;
	*rows = collector->rows;
	collector->rows = nullptr;
	return true;
}

[[nodiscard]] static bool open_maps(struct collector *collector, const struct cpus *cpus)
{
	struct probe *probe = collector->run->probe;
	const struct view *view = collector->view;
	struct aggregation_spec sums = { sizeof(struct aggregation_key),
					 sizeof(struct aggregation_value), add_sums, collector,
					 USE_AGGREGATION_CACHE };
	struct map_shape cpu_states = { "cpu_states", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
					sizeof(struct cpu_state) };
	struct map_shape histograms = { "histograms", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
					sizeof(struct cpu_histogram),
					view->by_reason ? 2 * REASON_COUNT : 2 };

	if (view->split == SPLIT_NONE ? (collector->histograms = probe_map(probe, &histograms)) < 0
				      : !(collector->aggregation = aggregation_open(probe, &sums)))
		return false;
	return (collector->cpu_states = probe_map(probe, &cpu_states)) >= 0 &&
	       cpu_set_start(probe, cpus, 1) &&
	       (view->measure == MEASURE_ON_CPU ||
		task_table_start(probe, sizeof(struct task_entry)));
}

[[nodiscard]] static bool attach_probes(struct probe *probe, enum measure measure)
{
	static const char *const functions[][4] = {
		[MEASURE_ON_CPU] = { "measure_on_cpu", "sync_cpu" },
		[MEASURE_OFF_CPU] = { "measure_off_cpu", "sync_cpu", "on_exit" },
		[MEASURE_RUN_QUEUE] = { "measure_off_cpu", "on_waking", "sync_cpu" },
	};

	/* The switch is last, so that no wake-up or exit before one is missed. */
	return probe_load_together(probe, functions[measure]) &&
	       (measure != MEASURE_OFF_CPU ||
		attach_raw_tracepoint(probe, "on_exit", "sched_process_exit")) &&
	       (measure != MEASURE_RUN_QUEUE ||
		(attach_raw_tracepoint(probe, "on_waking", "sched_wakeup_new") &&
		 attach_raw_tracepoint(probe, "on_waking", "sched_waking"))) &&
	       attach_raw_tracepoint(probe, functions[measure][0], "sched_switch");
}

struct collector *collector_start(struct run *run, const struct view *view, const struct cpus *cpus)
{
	struct collector *collector = NEW(struct collector);

	collector->run = run;
	collector->view = view;
	collector->cpus = cpus_count(cpus) ? cpus : nullptr;
	if (open_maps(collector, cpus) && attach_probes(run->probe, view->measure) &&
	    (collector->aggregation ? run_start_aggregation(run, collector->aggregation)
				    : double_buffer_start(&collector->buffer, run->probe)))
		return collector;
	collector_free(collector);
	return nullptr;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	aggregation_close(collector->aggregation);
	rows_free(&collector->rows);
	free(collector->unseen_threads.items);
	free(collector->seen_tids.items);
	free(collector);
}
