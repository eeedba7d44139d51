#include "command/cpu_events.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/memory.h"
#include "system/hotplug.h"

/* Enough for a group of 20 events, in the longest read format. */
constexpr size_t READING_WORD_LIMIT = 64;

struct cpu_events {
	struct cpu_events_plan plan;
	struct loop *loop;
	struct hotplug hotplug;
	struct cpus covered;
	int *descriptors;          /* by CPU */
	struct cpu_events *member; /* uses only `plan`, `descriptors` and `member` */
};

static void replace_event(struct cpu_events *events, int cpu, int descriptor)
{
	close_indirect(&events->descriptors[cpu]);
	events->descriptors[cpu] = descriptor;
}

[[nodiscard]] static bool open_on(struct cpu_events *events, int cpu, int leader)
{
	const struct cpu_events_plan *plan = &events->plan;
	int descriptor = perf_event_open_in_group(&plan->attributes, cpu, leader);

	/* ENODEV: it is offline. */
	if (descriptor < 0)
		return errno == ENODEV;

	bool ready = (!events->member ||
		      open_on(events->member, cpu, leader < 0 ? descriptor : leader)) &&
		     plan->on_open(descriptor, cpu, plan->context);
	replace_event(events, cpu, descriptor);
	return ready;
}

/* The enabled time of an event stands still once its CPU has been offline. */
static bool is_event_live(int descriptor)
{
	/* In every read format, that time is the second word. */
	uint64_t first[READING_WORD_LIMIT], second[READING_WORD_LIMIT];

	return read(descriptor, first, sizeof(first)) > 0 &&
	       read(descriptor, second, sizeof(second)) > 0 && first[1] != second[1];
}

[[nodiscard]] static bool on_hotplug(void *context)
{
	struct cpu_events *events = context;
	struct cpus candidates = hotplug_read(&events->hotplug);

	FOR_EACH_CPU (cpu, &candidates) {
		/* Replacing a live event would lose its count, and take some samples twice. */
		if (cpus_contain(&events->covered, cpu) &&
		    !is_event_live(events->descriptors[cpu]) && !open_on(events, cpu, -1))
			return false;
	}
	return true;
}

static struct cpu_events *allocate_group(const struct cpu_events_plan *plan)
{
	struct cpu_events *group = nullptr;

	for (struct cpu_events **link = &group; plan; plan = plan->member) {
		struct cpu_events *events = *link = NEW(struct cpu_events);

		events->plan = *plan;
		events->plan.attributes.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED;
		events->descriptors = allocate_zeroed(cpus_array_size(), sizeof(int));
		FOR_EACH_CPU (cpu, cpus_possible())
			events->descriptors[cpu] = -1;
		link = &events->member;
	}
	return group;
}

struct cpu_events *cpu_events_new(struct loop *loop, const struct cpu_events_plan *plan)
{
	struct hotplug hotplug;

	if (!hotplug_open(&hotplug))
		return nullptr;

	struct cpu_events *events = allocate_group(plan);
	events->loop = loop;
	events->hotplug = hotplug;
	loop_watch(loop, hotplug.uevents, POLLIN, on_hotplug, events);
	loop_watch(loop, hotplug.resume_timer, POLLIN, on_hotplug, events);
	return events;
}

void cpu_events_free(struct cpu_events *events)
{
	if (!events)
		return;
	cpu_events_cover_none(events);
	loop_unwatch(events->loop, events->hotplug.uevents);
	loop_unwatch(events->loop, events->hotplug.resume_timer);
	hotplug_close(&events->hotplug);
	for (struct cpu_events *next; events; events = next) {
		next = events->member;
		free(events->descriptors);
		free(events);
	}
}

bool cpu_events_cover(struct cpu_events *events, const struct cpus *cpus)
{
	FOR_EACH_CPU (cpu, cpus) {
		if (cpus_contain(&events->covered, cpu))
			continue;
		cpus_add(&events->covered, cpu);
		if (!open_on(events, cpu, -1))
			return false;
	}
	return true;
}

void cpu_events_cover_none(struct cpu_events *events)
{
	for (struct cpu_events *member = events; member; member = member->member) {
		FOR_EACH_CPU (cpu, &events->covered)
			replace_event(member, cpu, -1);
	}
	events->covered = (struct cpus){};
}

int cpu_events_descriptor(const struct cpu_events *events, int cpu)
{
	return events->descriptors[cpu];
}
