/* The mode of -c: a BPF function runs once in so many events of each counter. */
#pragma once

#include "command/command.h"
#include "system/perf_event.h"

struct sampling;

/* Samples the two events as a group on every CPU. `on_open` is told of each new group. */
[[nodiscard]] struct sampling *sampling_start(struct run *run,
					      const struct perf_event_attr *references,
					      const struct perf_event_attr *misses,
					      void (*on_open)(int cpu, void *context),
					      void *context);
void sampling_free(struct sampling *sampling);

/* The group leader's; -1 if the CPU has none. */
int sampling_get_descriptor(const struct sampling *sampling, int cpu);
/*
 * Adds to the run's `skipped` the events whose samples ran no function. Call it before a report
 * reads the maps. With `is_final` it first stops the sampling, so that the totals reconcile.
 */
[[nodiscard]] bool sampling_update_losses(struct sampling *sampling, bool is_final);
