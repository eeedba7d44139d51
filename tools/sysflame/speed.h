/*
 * Turns one CPU's cycle samples into time. Each is a fixed number of cycles, and the CPU's speed
 * changes, so the samples of each short window share the time that the CPU was busy in it.
 */
#pragma once

#include "load.h"
#include "samples.h"

struct speed_window {
	uint64_t length_ns, idle_ns, steal_ns, sample_count;
	/* The nominal periods of its samples: of tasks, of what may be busy time, and of all. */
	double task_seconds, uncertain_seconds, total_seconds;
};

struct cpu_speed {
	/* A sample's time at this CPU's top speed, as a multiple of its nominal period. */
	double top_speed_scale;
	struct speed_window previous, current;
};

/* The cycles in a second, by cpufreq; 0 if it does not say, as in a VM. */
uint64_t speed_read_top_rate(int cpu);

/*
 * Adds `load`, the span since the last call, and sets the weight of each sample whose window was
 * not yet complete. The CPU must have been sampled throughout the span, unless it was offline.
 */
void speed_weigh_samples(struct cpu_speed *speed, struct cpu_load load,
			 const struct sample_list *samples);
