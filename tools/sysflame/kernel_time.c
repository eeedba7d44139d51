#include "kernel_time.h"

#include <math.h>

#include "base/clock.h"

/* Less than this share of the threshold in no column of /proc/stat is only its rounding. */
constexpr double UNACCOUNTED_NOISE = 0.25;
/* Fewer samples than this inside an interrupt are chance, and do not overrule /proc/stat. */
constexpr unsigned MINIMUM_INTERRUPT_SAMPLES = 4;

static bool is_watch_sample_since(const struct stored_sample *stored, uint64_t since_ns)
{
	return stored->sample.sampler == SAMPLER_WATCH && stored->sample.time_ns >= since_ns;
}

static unsigned count_possible_idle_interrupts(const struct sample_list *samples, uint64_t since_ns)
{
	unsigned count = 0;

	FOR_EACH_SAMPLE (stored, samples)
		count += is_watch_sample_since(stored, since_ns) &&
			 sample_may_be_idle_interrupt(samples, stored);
	return count;
}

static uint64_t sum_idle_interrupt_ns(const struct sample_list *samples, uint64_t since_ns,
				      struct stack_names *names)
{
	double seconds = 0;

	FOR_EACH_SAMPLE (stored, samples) {
		if (is_watch_sample_since(stored, since_ns) &&
		    sample_is_idle_interrupt(stored, names))
			seconds += stored->weight_seconds;
	}
	return (uint64_t)(seconds * (double)SECOND);
}

double kernel_time_get_percent(struct cpu_load load, const struct sample_list *samples,
			       struct threshold threshold, struct stack_names *names)
{
	double whole_ns = (double)MAX(load.length_ns, threshold.interval_ns);

	if (!load.is_online)
		return -1;

	/*
	 * Without CONFIG_IRQ_TIME_ACCOUNTING, most interrupt time of a tickless idle CPU is in no
	 * column of /proc/stat, or from Linux 7.2 in the idle column. The samples supply it.
	 */
	bool has_unaccounted_time = 100 * (double)load.unaccounted_ns / whole_ns >
				    UNACCOUNTED_NOISE * threshold.percent;
	bool has_many_samples =
		count_possible_idle_interrupts(samples, load.start_ns) >= MINIMUM_INTERRUPT_SAMPLES;
	if (has_unaccounted_time || has_many_samples) {
		uint64_t sampled_ns = sum_idle_interrupt_ns(samples, load.start_ns, names);
		uint64_t missing_ns = sampled_ns - MIN(sampled_ns, load.interrupt_ns);

		load.kernel_ns += MAX(MIN(load.unaccounted_ns, sampled_ns),
				      has_many_samples ? missing_ns : 0);
	}
	return fmin(100 * (double)load.kernel_ns / whole_ns, 100);
}
