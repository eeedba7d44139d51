#include "collector.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "base/clock.h"
#include "command/cpu_events.h"
#include "probe/attach.h"

#include "sampling.h"

constexpr uint64_t MISSED_SWITCH_TRIAL_NS = 3 * SECOND;
constexpr uint64_t MISSED_SWITCH_CHECK_NS = 250 * MILLISECOND;
/* The period grows with the number of CPUs, since a poll interrupts each. */
constexpr uint64_t POLL_NS_PER_CPU = 5 * MILLISECOND;

struct collector {
	struct run *run;
	struct aggregation *aggregation;
	struct row *rows;
	/* One group on each CPU, led by REFERENCES, so that both count over the same time. */
	struct cpu_events *events;
	struct counter_array {
		struct collector *collector;
		int map;
	} arrays[COUNTERS];
	struct sampling *sampling; /* with -c, in place of `events` */
	/* By CPU, as of the last report. */
	struct counter_times *times;
	int schedule_return_link;
};

static void add_sums(const void *key_bytes, const void *sums, void *context)
{
	struct collector *collector = context;
	const struct aggregation_key *key = key_bytes;

	if (key->cpu < cpus_array_size())
		rows_add(&collector->rows, *key, sums, false);
}

static void reset_times(int cpu, void *context)
{
	((struct collector *)context)->times[cpu] = (struct counter_times){};
}

[[nodiscard]] static bool on_counter_open(int event, int cpu, void *context)
{
	const struct counter_array *array = context;
	bool is_leader = array == &array->collector->arrays[REFERENCES];

	reset_times(cpu, array->collector);
	if (is_leader && ioctl(event, PERF_EVENT_IOC_ENABLE, 0) != 0)
		return fail_errno("cannot enable the counters on CPU %d", cpu);
	return map_write(array->map, &cpu, &event);
}

[[nodiscard]] static bool open_counters(struct collector *collector,
					const struct perf_event_attr *events)
{
	static const char *const map_names[COUNTERS] = { "reference_counters", "miss_counters" };
	struct cpu_events_plan plans[COUNTERS];

	for (size_t i = 0; i < COUNTERS; i++) {
		struct map_shape shape = { map_names[i], BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int),
					   sizeof(int), cpus_array_size() };

		collector->arrays[i] =
			(struct counter_array){ collector,
						probe_map(collector->run->probe, &shape) };
		if (collector->arrays[i].map < 0)
			return false;
		plans[i] = (struct cpu_events_plan){ events[i], on_counter_open,
						     &collector->arrays[i] };
	}
	plans[REFERENCES].member = &plans[MISSES];
	collector->events = cpu_events_new(collector->run->loop, &plans[REFERENCES]);
	return collector->events && cpu_events_cover(collector->events, cpus_possible());
}

[[nodiscard]] static bool credit_running_tasks(const struct collector *collector)
{
	return probe_run_on_each_cpu(collector->run->probe, "on_switch", 0);
}

[[nodiscard]] static bool attach_schedule_return(struct collector *collector)
{
	int program = probe_load(collector->run->probe, "on_schedule_return",
				 (struct program_kind){ BPF_PROG_TYPE_RAW_TRACEPOINT });

	/* The tracepoint is from Linux 6.16. */
	if (program >= 0)
		collector->schedule_return_link = bpf_raw_tracepoint_open("sched_exit_tp", program);
	return program >= 0;
}

/*
 * on_schedule_return() keeps a missed switch from costing the next task's whole interval. It adds
 * to every switch, so it is attached only once a missed switch has lost events. At first the CPUs
 * are polled, which keeps that one interval short.
 */
[[nodiscard]] static bool check_missed_switches(void *context)
{
	struct collector *collector = context;
	struct run *run = collector->run;
	uint64_t now_ns = monotonic_ns(), period_ns = MISSED_SWITCH_CHECK_NS;
	struct losses losses = {};

	if (now_ns < run->report.start_ns + MISSED_SWITCH_TRIAL_NS) {
		period_ns = MIN(period_ns, POLL_NS_PER_CPU * map_cpu_count());
		if (!credit_running_tasks(collector))
			return false;
	}
	if (!losses_add_from_probe(&losses, run->probe, "losses"))
		return false;
	if (losses.counts[LOSS_UNPAIRED])
		return attach_schedule_return(collector);
	loop_add_timer(run->loop, now_ns + period_ns, 0, check_missed_switches, collector);
	return true;
}

[[nodiscard]] static bool start_events(struct collector *collector,
				       const struct perf_event_attr *events)
{
	struct probe *probe = collector->run->probe;

	if (events[REFERENCES].sample_period) {
		collector->sampling = sampling_start(collector->run, &events[REFERENCES],
						     &events[MISSES], reset_times, collector);
		return collector->sampling;
	}
	loop_add_timer(collector->run->loop, monotonic_ns(), 0, check_missed_switches, collector);
	return open_counters(collector, events) &&
	       probe_load_together(probe, (const char *[]){ "on_switch", "sync_cpu", nullptr }) &&
	       attach_raw_tracepoint(probe, "on_switch", "sched_switch") &&
	       credit_running_tasks(collector);
}

struct collector *collector_start(struct run *run, const struct perf_event_attr events[COUNTERS])
{
	struct collector *collector = NEW(struct collector);
	struct aggregation_spec sums = { sizeof(struct aggregation_key),
					 sizeof(struct aggregation_value), add_sums, collector,
					 USE_AGGREGATION_CACHE };

	collector->run = run;
	collector->schedule_return_link = -1;
	collector->times = allocate_zeroed(cpus_array_size(), sizeof(*collector->times));
	if ((collector->aggregation = aggregation_open(run->probe, &sums)) &&
	    start_events(collector, events) && run_start_aggregation(run, collector->aggregation))
		return collector;
	collector_free(collector);
	return nullptr;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	aggregation_close(collector->aggregation);
	cpu_events_free(collector->events);
	sampling_free(collector->sampling);
	close_indirect(&collector->schedule_return_link);
	HASHED_FREE(collector->rows);
	free(collector->times);
	free(collector);
}

/* Returns how the times of each CPU's group have grown since the last call. */
static struct counter_times *read_times(struct collector *collector)
{
	struct counter_times *growth = allocate_zeroed(cpus_array_size(), sizeof(*growth));

	FOR_EACH_CPU (cpu, cpus_possible()) {
		struct counter_times *last = &collector->times[cpu];
		struct {
			uint64_t count;
			struct counter_times times;
		} now;
		int event = collector->sampling ? sampling_get_descriptor(collector->sampling, cpu)
						: cpu_events_descriptor(collector->events, cpu);

		if (read(event, &now, sizeof(now)) != sizeof(now))
			continue;
		growth[cpu] = (struct counter_times){ now.times.enabled_ns - last->enabled_ns,
						      now.times.running_ns - last->running_ns };
		*last = now.times;
	}
	return growth;
}

bool collector_take_rows(struct collector *collector, bool is_final, struct row **rows,
			 bool *is_complete)
{
	if (!(collector->sampling ? sampling_update_losses(collector->sampling, is_final)
				  : credit_running_tasks(collector)) ||
	    !aggregation_collect(collector->aggregation))
		return false;

	AUTO_FREE struct counter_times *times = read_times(collector);
	unsigned not_counted = rows_scale(collector->rows, times, cpus_array_size());
	collector->run->losses.counts[LOSS_NOT_COUNTED] += not_counted;
	*is_complete = not_counted == 0;
	*rows = collector->rows;
	collector->rows = nullptr;
	return true;
}
