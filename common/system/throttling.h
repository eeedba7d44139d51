/*
 * The kernel throttles a sampling event after so many samples without a scheduler tick, and
 * restarts it at the next tick. An idle CPU has no ticks, so there any frequency is throttled, and
 * for long. This tells the two cases apart, from the records in the event's buffer.
 */
#pragma once

#include "system/perf_event.h"

struct throttling {
	/* The most samples in a second, or 0 if that depends on the workload. */
	uint64_t frequency;
	uint64_t *loss_count;
	/* kernel.perf_event_max_sample_rate. While it is 0, the next use reads it. */
	uint64_t rate_limit;
	/* When the present span began, or 0 if the event is not throttled. */
	uint64_t start_ns;
	/* The event's totals when throttling_should_restart() was last called. */
	uint64_t sample_count, enabled_ns;
};

/* A perf_record_visitor. Adds to `loss_count` each span that can have cost a sample. */
void throttling_add_record(const struct perf_event_header *record, void *context);

/*
 * For an event that is throttled now, with these totals. Returns true if its rate is below the
 * limit, so that it waits only for a tick. The caller must then restart it.
 */
bool throttling_should_restart(struct throttling *throttling, uint64_t sample_count,
			       uint64_t enabled_ns);
