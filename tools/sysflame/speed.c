#include "speed.h"

#include <math.h>

#include "base/clock.h"
#include "base/file.h"

/* /proc/stat rounds to 10 ms. The rounding of one window cancels in the next. */
constexpr double WINDOW_BUSY_SECONDS = 0.1;
constexpr double MEASURABLE_BUSY_SECONDS = 0.04;
constexpr uint64_t WINDOW_SAMPLE_COUNT = 4;

uint64_t speed_read_top_rate(int cpu)
{
	AUTO_FREE char *khz =
		file_read_text("/sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq", cpu);

	return khz ? 1000 * strtoull(khz, nullptr, 10) : 0;
}

/* Steal time counts no cycles. It overlaps idle time, so only its share is taken off. */
static double get_busy_seconds(const struct speed_window *window)
{
	double length_ns = (double)MAX(window->length_ns, 1);

	return fmax(length_ns - (double)window->idle_ns, 0) *
	       fmax(1 - (double)window->steal_ns / length_ns, 0) / (double)SECOND;
}

static void add_window(struct speed_window *sum, const struct speed_window *addend)
{
	sum->length_ns += addend->length_ns;
	sum->idle_ns += addend->idle_ns;
	sum->steal_ns += addend->steal_ns;
	sum->sample_count += addend->sample_count;
	sum->task_seconds += addend->task_seconds;
	sum->uncertain_seconds += addend->uncertain_seconds;
	sum->total_seconds += addend->total_seconds;
}

/* An idle loop that polls counts cycles too, but is no busy time. */
static void add_sample(struct speed_window *window, const struct sample_list *samples,
		       const struct stored_sample *stored)
{
	uint64_t count = stored->lost_count ?: 1;
	double seconds = (double)count * stored->period_seconds;

	window->sample_count += count;
	window->total_seconds += seconds;
	if (stored->lost_count || sample_may_be_idle_interrupt(samples, stored))
		window->uncertain_seconds += seconds;
	else if (stored->sample.pid != 0)
		window->task_seconds += seconds;
}

/*
 * Some kernels count an interrupt on an idle CPU as busy time and some do not, so the window gives
 * a range of speeds. Within that, the one nearest to the top speed is taken.
 */
static double estimate_scale(const struct speed_window *window, double top_speed_scale)
{
	double busy_seconds = get_busy_seconds(window);
	double most_seconds = window->task_seconds + window->uncertain_seconds;

	if (busy_seconds < MEASURABLE_BUSY_SECONDS || most_seconds == 0)
		return top_speed_scale;

	/* Which kind a sample hits is chance. A bound that followed that noise would be biased. */
	double period_seconds = window->total_seconds / (double)window->sample_count;
	double deviation_seconds = sqrt(window->task_seconds * window->uncertain_seconds /
					most_seconds * period_seconds);
	double least_seconds = window->task_seconds - deviation_seconds;
	double scale = fmin(top_speed_scale,
			    (double)window->length_ns / (double)SECOND / window->total_seconds);

	if (least_seconds > 0)
		scale = fmin(scale, busy_seconds / least_seconds);
	return fmax(scale, busy_seconds / most_seconds);
}

static struct speed_window measure_span(struct cpu_load load, const struct sample_list *samples)
{
	struct speed_window span = { load.length_ns, load.idle_ns, load.steal_ns };

	FOR_EACH_SAMPLE (stored, samples) {
		uint64_t time_ns = stored->sample.time_ns;

		if (stored->weight_state != WEIGHT_UNMEASURED ||
		    (load.is_online && time_ns > load.start_ns + load.length_ns))
			continue;
		stored->weight_state = WEIGHT_PROVISIONAL;
		/* A loss shows only at the next sample, so it can be from an earlier span. */
		if (sample_is_primary(samples, stored) &&
		    (time_ns >= load.start_ns || stored->lost_count))
			add_sample(&span, samples, stored);
	}
	return span;
}

void speed_weigh_samples(struct cpu_speed *speed, struct cpu_load load,
			 const struct sample_list *samples)
{
	struct speed_window span = measure_span(load, samples);

	/* Time offline is not idle time, and has no samples. */
	if (load.is_online && samples->reopened_ns <= load.start_ns)
		add_window(&speed->current, &span);

	struct speed_window window = speed->current;
	bool is_complete = get_busy_seconds(&window) >= WINDOW_BUSY_SECONDS &&
			   window.sample_count >= WINDOW_SAMPLE_COUNT;
	if (is_complete) {
		speed->previous = window;
		speed->current = (struct speed_window){};
	} else {
		add_window(&window, &speed->previous);
	}

	double scale = estimate_scale(&window, speed->top_speed_scale);
	FOR_EACH_SAMPLE (stored, samples) {
		if (stored->weight_state == WEIGHT_FINAL)
			continue;
		stored->weight_seconds = stored->period_seconds * scale;
		if (is_complete && stored->weight_state == WEIGHT_PROVISIONAL)
			stored->weight_state = WEIGHT_FINAL;
	}
}
