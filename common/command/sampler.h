/*
 * Runs a BPF function at each overflow of a perf event, on each of some CPUs. It follows CPU
 * hotplug, and restarts an event that was throttled only because its CPU has no tick.
 */
#pragma once

#include "command/cpu_events.h"
#include "probe/probe.h"

struct sampler;

struct sampler_plan {
	struct probe *probe;
	/* It must return 0. Otherwise the kernel writes a record, and wakes the command. */
	const char *function;
	/* Needs the type, the config and the sample period. */
	struct perf_event_attr attributes;
	/* The most samples in a second, if the caller knows. That of a clock event is derived. */
	uint64_t frequency;
	/* Where to add the spans in which the kernel throttled the event. */
	uint64_t *throttled_count;
	/* Optional. Called before each new event starts, with a count of 0. */
	void (*on_open)(int cpu, void *context);
	void *context;
	/* Optional: a second event, which the kernel schedules together with this one. */
	const struct sampler_plan *member;
};

/* Loads the function, so that a verifier error does not wait for the first CPU. */
[[nodiscard]] struct sampler *sampler_new(struct loop *loop, const struct sampler_plan *plan);
void sampler_free(struct sampler *sampler);
/* Only for sampler_get_descriptor(), sampler_read_count() and sampler_count_overflows(). */
struct sampler *sampler_get_member(const struct sampler *sampler);

/* Samples these CPUs too. One that is offline is sampled when it comes online. */
[[nodiscard]] bool sampler_cover(struct sampler *sampler, const struct cpus *cpus);
void sampler_cover_none(struct sampler *sampler);
/* Stops the events for good, and brings `throttled_count` up to date. They can still be read. */
[[nodiscard]] bool sampler_stop(struct sampler *sampler);

/* -1 if the CPU has no event. A read gives the count, the time enabled and the time running. */
int sampler_get_descriptor(const struct sampler *sampler, int cpu);
[[nodiscard]] bool sampler_read_count(const struct sampler *sampler, int cpu, uint64_t *count);
/*
 * How often the function was due to run so far, by the counts of all its events. The kernel skips
 * it during a BPF map system call or another program, so the runs can be fewer. Read them after
 * this: until sampler_stop(), it leaves out an overflow whose interrupt may be pending.
 */
[[nodiscard]] bool sampler_count_overflows(const struct sampler *sampler, uint64_t *overflow_count);
