#include "command/sampler.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/attach.h"
#include "system/perf_ring.h"
#include "system/throttling.h"

/* The buffer gets only the records of throttling, and each wakes the loop. */
constexpr size_t RING_PAGES = 1;

struct sampled_event {
	struct sampler *sampler;
	int descriptor;
	struct perf_ring *ring; /* NULL if the CPU has no event */
	struct throttling throttling;
};

struct sampler {
	struct sampler_plan plan;
	struct loop *loop;
	struct sampled_event *events; /* by CPU */
	uint64_t replaced_overflow_count;
	bool is_stopped;
	struct sampler *member;
	struct cpu_events *group; /* NULL in a member */
};

struct reading {
	uint64_t count, enabled_ns, running_ns;
};

[[nodiscard]] static bool read_event(const struct sampled_event *event, struct reading *reading)
{
	return read(event->descriptor, reading, sizeof(*reading)) == sizeof(*reading) ||
	       fail_errno("cannot read the perf event of %s", event->sampler->plan.function);
}

[[nodiscard]] static bool on_record(void *context)
{
	struct sampled_event *event = context;
	uint64_t period = event->sampler->plan.attributes.sample_period;
	struct reading reading;

	/* The kernel lowers the limit by itself when samples take long. */
	event->throttling.rate_limit = 0;
	perf_ring_drain(event->ring, throttling_add_record, &event->throttling);
	if (!event->throttling.start_ns)
		return true;
	if (!read_event(event, &reading))
		return false;
	/* Setting the period unthrottles the event. */
	return !throttling_should_restart(&event->throttling, reading.count / period,
					  reading.enabled_ns) ||
	       ioctl(event->descriptor, PERF_EVENT_IOC_PERIOD, &period) == 0 ||
	       fail_errno("cannot restart the throttled perf event of %s",
			  event->sampler->plan.function);
}

/* cpu_events closes the descriptor. */
static void release_event(struct sampled_event *event)
{
	if (!event->ring)
		return;
	perf_ring_drain(event->ring, throttling_add_record, &event->throttling);
	loop_unwatch(event->sampler->loop, event->descriptor);
	perf_ring_close(event->ring);
	event->ring = nullptr;
}

[[nodiscard]] static bool on_open(int descriptor, int cpu, void *context)
{
	struct sampler *sampler = context;
	const struct sampler_plan *plan = &sampler->plan;
	struct sampled_event *event = &sampler->events[cpu];
	struct reading replaced = {};
	bool is_read = !event->ring || read_event(event, &replaced);

	sampler->replaced_overflow_count += replaced.count / plan->attributes.sample_period;
	release_event(event);
	*event = (struct sampled_event){ sampler,
					 descriptor,
					 perf_ring_open(descriptor, RING_PAGES),
					 { plan->frequency, plan->throttled_count } };
	if (!event->ring)
		return false;
	loop_watch(sampler->loop, descriptor, POLLIN, on_record, event);
	if (plan->on_open)
		plan->on_open(cpu, plan->context);
	return is_read && attach_perf_event(plan->probe, plan->function, descriptor);
}

static struct sampler *allocate_sampler(struct loop *loop, const struct sampler_plan *plan)
{
	struct sampler *sampler = NEW(struct sampler);
	struct perf_event_attr *attributes = &sampler->plan.attributes;

	*sampler = (struct sampler){ *plan, loop,
				     allocate_zeroed(cpus_array_size(), sizeof(*sampler->events)) };
	attributes->sample_period = perf_event_real_period(attributes, attributes->sample_period);
	attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attributes->disabled = true;
	attributes->watermark = true;
	attributes->wakeup_watermark = 1;
	if (perf_event_is_clock(attributes))
		sampler->plan.frequency = howmany(SECOND, attributes->sample_period);
	return sampler;
}

[[nodiscard]] static bool load_function(const struct sampler_plan *plan)
{
	return probe_load(plan->probe, plan->function,
			  (struct program_kind){ BPF_PROG_TYPE_PERF_EVENT }) >= 0;
}

struct sampler *sampler_new(struct loop *loop, const struct sampler_plan *plan)
{
	if (!load_function(plan) || (plan->member && !load_function(plan->member)))
		return nullptr;

	struct sampler *sampler = allocate_sampler(loop, plan);
	struct cpu_events_plan leader = { sampler->plan.attributes, on_open, sampler }, member;

	if (plan->member) {
		sampler->member = allocate_sampler(loop, plan->member);
		member = (struct cpu_events_plan){ sampler->member->plan.attributes, on_open,
						   sampler->member };
		leader.member = &member;
	}
	sampler->group = cpu_events_new(loop, &leader);
	if (sampler->group)
		return sampler;
	sampler_free(sampler);
	return nullptr;
}

static void release_events(struct sampler *sampler)
{
	for (; sampler; sampler = sampler->member) {
		FOR_EACH_CPU (cpu, cpus_possible())
			release_event(&sampler->events[cpu]);
	}
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	release_events(sampler);
	cpu_events_free(sampler->group);
	sampler_free(sampler->member);
	free(sampler->events);
	free(sampler);
}

struct sampler *sampler_get_member(const struct sampler *sampler)
{
	return sampler->member;
}

bool sampler_cover(struct sampler *sampler, const struct cpus *cpus)
{
	return cpu_events_cover(sampler->group, cpus);
}

void sampler_cover_none(struct sampler *sampler)
{
	release_events(sampler);
	cpu_events_cover_none(sampler->group);
}

bool sampler_stop(struct sampler *sampler)
{
	FOR_EACH_CPU (cpu, cpus_possible()) {
		struct sampled_event *event = &sampler->events[cpu];

		if (!event->ring)
			continue;
		/* A member stops with its leader. */
		if (sampler->group && ioctl(event->descriptor, PERF_EVENT_IOC_DISABLE, 0) != 0)
			return fail_errno("cannot stop the perf event of %s on CPU %d",
					  sampler->plan.function, cpu);
		perf_ring_drain(event->ring, throttling_add_record, &event->throttling);
	}
	sampler->is_stopped = true;
	return !sampler->member || sampler_stop(sampler->member);
}

int sampler_get_descriptor(const struct sampler *sampler, int cpu)
{
	return sampler->events[cpu].ring ? sampler->events[cpu].descriptor : -1;
}

bool sampler_read_count(const struct sampler *sampler, int cpu, uint64_t *count)
{
	struct reading reading = {};
	bool is_read = !sampler->events[cpu].ring || read_event(&sampler->events[cpu], &reading);

	*count = reading.count;
	return is_read;
}

bool sampler_count_overflows(const struct sampler *sampler, uint64_t *overflow_count)
{
	uint64_t period = sampler->plan.attributes.sample_period;
	uint64_t margin = sampler->is_stopped ? 0 : period / 2;

	*overflow_count = sampler->replaced_overflow_count;
	FOR_EACH_CPU (cpu, cpus_possible()) {
		uint64_t count;

		if (!sampler_read_count(sampler, cpu, &count))
			return false;
		*overflow_count += (count - MIN(count, margin)) / period;
	}
	return true;
}
