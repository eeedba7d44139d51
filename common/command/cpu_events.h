/* One perf event on each of some CPUs, opened again after CPU hotplug or a suspend. */
#pragma once

#include "command/loop.h"
#include "system/cpus.h"
#include "system/perf_event.h"

struct cpu_events;

struct cpu_events_plan {
	/* PERF_FORMAT_TOTAL_TIME_ENABLED is added to the read format. */
	struct perf_event_attr attributes;
	/* Gets each descriptor, which stays ours, before the one that it replaces is closed. */
	bool (*on_open)(int event, int cpu, void *context);
	void *context;
	/*
	 * Optional: the next event of a group, which the kernel schedules as a unit. Its `on_open`
	 * is called first, so that this one's can enable the whole group.
	 */
	const struct cpu_events_plan *member;
};

[[nodiscard]] struct cpu_events *cpu_events_new(struct loop *loop,
						const struct cpu_events_plan *plan);
void cpu_events_free(struct cpu_events *events);

/* Covers these CPUs too. One that is offline is opened when it comes. */
[[nodiscard]] bool cpu_events_cover(struct cpu_events *events, const struct cpus *cpus);
void cpu_events_cover_none(struct cpu_events *events);

/* The group leader's; -1 if the CPU has none. */
int cpu_events_descriptor(const struct cpu_events *events, int cpu);
