#include "overflows.h"

#include <sys/param.h>

/* cpu-clock counts by sched_clock, but its timer follows a clock that NTP slews by up to 1/2000. */
constexpr uint64_t DRIFT_DIVISOR = 1024;

static uint64_t count_periods(const struct overflows *overflows, uint64_t event_count)
{
	return (event_count - MIN(event_count, overflows->due_count)) / overflows->period;
}

uint64_t overflows_add_sample(struct overflows *overflows, uint64_t event_count, uint64_t run_count)
{
	if (!event_count) {
		overflows->due_count += run_count * overflows->period;
		return 0;
	}

	/* The margin is for a sample that has less interrupt latency than those before it. */
	uint64_t period_count =
		MAX(count_periods(overflows, event_count + overflows->period / 8), run_count);
	uint64_t span = period_count * overflows->period;

	/* A late sample does not delay the next overflow, and no sample is early. */
	overflows->due_count = MIN(overflows->due_count + span + span / DRIFT_DIVISOR, event_count);
	return period_count - run_count;
}

uint64_t overflows_add_reading(struct overflows *overflows, uint64_t event_count)
{
	/* The interrupt of a recent overflow may still be pending. */
	uint64_t period_count =
		count_periods(overflows, event_count - MIN(event_count, overflows->period / 2));

	overflows->due_count += period_count * overflows->period;
	return period_count;
}
