#include "collector.h"

#include <poll.h>

#include "attach/kprobe.h"
#include "base/clock.h"
#include "probe/attach.h"
#include "probe/map.h"
#include "probe/task_table.h"
#include "system/cpus.h"
#include "system/privilege.h"

#include "event_reader.h"
#include "quota_monitor.h"
#include "stack_resolver.h"

constexpr uint64_t READ_PERIOD_NS = 50 * MILLISECOND;

struct collector {
	struct run *run;
	struct early_map buffer;
	int status_map;
	struct event_reader *reader;
	struct drop_counts drops;
	struct timeline *timeline;
	struct quota_monitor quota;
	bool has_seen_throttling;
	uint64_t end_ns;
	struct stack_resolver resolver;
};

void collector_set_parameters(struct parameters *parameters, uint64_t buffer_size,
			      bool captures_stacks)
{
	parameters_set(parameters, "WAKEUP_BYTES", (int64_t)buffer_size / 4);
	parameters_set(parameters, "STACKS", captures_stacks);
	parameters_set_constant(parameters, "WATCH_THROTTLING", kprobes_are_available());
}

struct collector *collector_new(struct run *run, uint64_t buffer_size)
{
	struct collector *collector = NEW(struct collector);

	collector->run = run;
	collector->end_ns = UINT64_MAX;
	map_create_early(&collector->buffer,
			 (struct image_map){ "events", BPF_MAP_TYPE_RINGBUF,
					     .max_entries = (uint32_t)buffer_size });
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;

	AUTO_CLOSE int unused_buffer = map_take_early(&collector->buffer);
	event_reader_free(collector->reader);
	timeline_free(collector->timeline);
	stack_resolver_release(&collector->resolver);
	quota_monitor_release(&collector->quota);
	free(collector);
}

/* The totals wrap, and two CPUs can have read them in the opposite order to their time stamps. */
static uint32_t advance_total(uint32_t *total, uint32_t new_total)
{
	uint32_t increase = (uint32_t)MAX((int32_t)(new_total - *total), 0);

	*total += increase;
	return increase;
}

static void check_drops(struct collector *collector, struct drop_counts drops, uint64_t time_ns)
{
	uint32_t event_count = advance_total(&collector->drops.events, drops.events);
	uint32_t context_count = advance_total(&collector->drops.context, drops.context);

	if (event_count || context_count)
		timeline_add_gap(collector->timeline, time_ns, event_count, context_count);
}

static void add_event(const struct event_record *record, const struct frames_record *frames,
		      void *context)
{
	struct collector *collector = context;
	struct sched_event event = record->event;
	struct blocked_stack *stack = nullptr;

	if (event.kind == EVENT_THROTTLE || event.kind == EVENT_UNTHROTTLE) {
		/* Only some of the kprobes could be attached. */
		if (!collector->quota.has_kprobes)
			return;
		collector->has_seen_throttling = true;
	}
	/* Before the start, some probes were not attached yet. */
	if (event.time_ns < collector->run->report.start_ns || event.time_ns > collector->end_ns)
		return;
	check_drops(collector, record->drops, event.time_ns);
	if (frames && event.kind == EVENT_GROUPS)
		timeline_set_groups(collector->timeline, event.subject.key, frames->frames,
				    get_frame_count(frames));
	else if (frames && event.kind == EVENT_SWITCH)
		stack = stack_resolver_find_blocked_stack(&collector->resolver, frames);
	else if (frames && stack_resolver_is_interrupt(&collector->resolver, frames))
		event.flags |= WOKEN_BY_INTERRUPT;
	else if (frames)
		event.flags &= (uint8_t)~WOKEN_BY_INTERRUPT;
	timeline_add_event(collector->timeline, &event, stack);
}

[[nodiscard]] static bool read_events(void *context)
{
	struct collector *collector = context;
	struct probe *probe = collector->run->probe;

	if (!event_reader_read(collector->reader, false))
		return false;
	/* Not before it is needed, since it adds to the cost of every wake-up. */
	return !collector->has_seen_throttling || probe_is_loaded(probe, "on_wakeup") ||
	       attach_raw_tracepoint(probe, "on_wakeup", "sched_wakeup");
}

[[nodiscard]] static bool start_reader(void *context)
{
	struct collector *collector = context;

	if (collector->reader)
		return true;
	collector->reader = event_reader_start(collector->run->probe, add_event, collector);
	if (collector->reader)
		loop_watch(collector->run->loop, event_reader_get_descriptor(collector->reader),
			   POLLIN, read_events, collector);
	return collector->reader;
}

static bool has_fixed_selection(const struct selection *selection)
{
	return !selection->comm && !selection->cgroup;
}

[[nodiscard]] static bool open_maps(struct collector *collector)
{
	struct probe *probe = collector->run->probe;
	struct map_shape status = { "buffer_status", BPF_MAP_TYPE_ARRAY, sizeof(int),
				    sizeof(struct buffer_status) };
	struct map_shape cpu_states = { "cpu_states", BPF_MAP_TYPE_ARRAY, sizeof(int),
					sizeof(struct cpu_state), cpus_array_size() };
	struct map_shape events = { "events", BPF_MAP_TYPE_RINGBUF,
				    .max_entries = collector->buffer.map.max_entries,
				    .early = &collector->buffer };
	struct map_shape waiters = { "waiters", BPF_MAP_TYPE_HASH, sizeof(uint64_t),
				     sizeof(uint64_t) };

	/* The ring buffer is last, since it is still being created. */
	return (collector->status_map = probe_map(probe, &status)) >= 0 &&
	       probe_map(probe, &cpu_states) >= 0 && probe_map(probe, &waiters) >= 0 &&
	       (has_fixed_selection(&collector->run->selection) ||
		task_table_start(probe, sizeof(struct task_entry))) &&
	       probe_map(probe, &events) >= 0;
}

[[nodiscard]] static bool attach_tracepoints(struct probe *probe)
{
	/* In this order, each of the two threads that load them gets half. */
	static const char *const functions[] = { "on_waking", "on_switch", "on_migrate", nullptr };

	/* The switch is first, so that every waiter that is counted is also removed. */
	return probe_load_together(probe, functions) &&
	       attach_raw_tracepoint(probe, "on_switch", "sched_switch") &&
	       attach_raw_tracepoint(probe, "on_migrate", "sched_migrate_task") &&
	       attach_raw_tracepoint(probe, "on_waking", "sched_wakeup_new") &&
	       attach_raw_tracepoint(probe, "on_waking", "sched_waking");
}

[[nodiscard]] static bool poll_cpus(struct probe *probe)
{
	return probe_run_on_each_cpu(probe, "on_switch", true);
}

bool collector_start(struct collector *collector, struct timeline_observer observer)
{
	struct run *run = collector->run;

	/* It is needed only without kprobes, but here it overlaps the creation of the buffer. */
	quota_monitor_init(&collector->quota, &run->selection);
	if (!open_maps(collector))
		return false;
	quota_monitor_attach(&collector->quota, run->probe);
	if (!attach_tracepoints(run->probe))
		return false;

	privilege_raise_priority();
	run_mark_start(run);
	collector->timeline =
		timeline_new(run->report.start_ns, has_fixed_selection(&run->selection), observer);
	/* Later, so that it does not delay the start. The ring buffer holds the events. */
	loop_add_timer(run->loop, run->report.start_ns, 0, start_reader, collector);
	loop_add_timer(run->loop, run->report.start_ns + READ_PERIOD_NS, READ_PERIOD_NS,
		       read_events, collector);
	return poll_cpus(run->probe);
}

bool collector_measures_throttling(const struct collector *collector)
{
	return collector->quota.has_kprobes;
}

static bool contains_id(const task_ids *ids, uint32_t id)
{
	FOR_EACH (member, *ids) {
		if ((uint32_t)*member == id)
			return true;
	}
	return false;
}

bool collector_has_settled(struct collector *collector)
{
	const struct selection *selection = &collector->run->selection;

	/* Stops the wait. collector_finish() reads again, and returns the error. */
	if (!start_reader(collector) || !read_events(collector))
		return true;
	FOR_EACH (entry, *timeline_get_threads(collector->timeline)) {
		const struct thread *thread = *entry;

		if (!thread->last_ns && thread->phase != PHASE_UNKNOWN &&
		    (contains_id(&selection->processes, thread->info.ids.pid) ||
		     contains_id(&selection->threads, thread->info.ids.tid)))
			return false;
	}
	return true;
}

[[nodiscard]] static bool end_trace(struct collector *collector, struct summary *summary)
{
	struct probe *probe = collector->run->probe;
	struct buffer_status status;

	if (!event_reader_stop_thread(collector->reader) || !poll_cpus(probe) ||
	    !map_read(collector->status_map, &(int){ 0 }, &status))
		return false;
	collector->end_ns = summary->end_ns = monotonic_ns();
	summary->cgroup_throttled_ns = quota_monitor_read_cgroup_ns(&collector->quota);
	/*
	 * The probes run with interrupts off, so after another poll no earlier event is half
	 * written. Detaching would do too, but takes a fifth of a second with kprobes.
	 */
	if (!poll_cpus(probe) || !event_reader_read(collector->reader, true))
		return false;
	check_drops(collector, status.drops, collector->end_ns);
	timeline_end(collector->timeline, collector->end_ns);
	return true;
}

static void add_inactive_threads(struct timeline *timeline, const thread_statuses *selected)
{
	AUTO_FREE_ARRAY task_ids seen = {};

	FOR_EACH (thread, *timeline_get_threads(timeline))
		APPEND(seen, (pid_t)(*thread)->info.ids.tid);
	task_ids_sort(&seen);
	FOR_EACH (status, *selected) {
		struct task_info task = { .ids = { (uint32_t)status->tid, (uint32_t)status->pid } };

		memcpy(task.comm, status->comm, COMM_SIZE);
		if (!task_ids_contain(&seen, status->tid))
			timeline_add_inactive_thread(timeline, &task, status->state);
	}
}

bool collector_finish(struct collector *collector, struct summary *summary)
{
	struct run *run = collector->run;
	AUTO_FREE_ARRAY thread_statuses selected = {};

	*summary = (struct summary){ timeline_get_threads(collector->timeline),
				     &collector->resolver.blocked,
				     collector_measures_throttling(collector) };
	/* The loop can have stopped before its first timer. */
	if (!start_reader(collector))
		return false;
	/*
	 * Before the end, so that a thread that changes state afterwards is not reported in the new
	 * one. A thread that an edited program leaves out has no events either, but is not
	 * inactive.
	 */
	if (has_fixed_selection(&run->selection) && !run->has_edited_program)
		selected = selection_list_threads(&run->selection);
	if (!end_trace(collector, summary))
		return false;
	add_inactive_threads(collector->timeline, &selected);

	const struct timeline_counts *counts = timeline_get_counts(collector->timeline);
	run->losses.counted = counts->events;
	run->losses.counts[LOSS_BUFFER_FULL] = counts->dropped_events;
	run->losses.counts[LOSS_CONTEXT_DROPPED] = counts->dropped_context;
	run->losses.counts[LOSS_UNPAIRED] = counts->unpaired;
	run->losses.counts[LOSS_TASK_UNTRACKED] = counts->untracked;
	return true;
}
