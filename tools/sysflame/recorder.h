/* Samples the CPUs, and accounts for each sample that was due: it is stored, or stored as lost. */
#pragma once

#include "command/command.h"
#include "system/cpus.h"

#include "samples.h"

struct recorder_plan {
	uint64_t frequencies[SAMPLERS]; /* that of the watch may be 0 */
	const char *event; /* "cycles", "cpu-clock", or NULL for the first that counts */
	struct cpus cpus;
	bool user_stacks;
	uint64_t buffer_size; /* 0: by the CPUs and the frequencies */
};

struct recorder;

[[nodiscard]] struct recorder *recorder_start(struct run *run, const struct recorder_plan *plan,
					      struct stack_names *names);
void recorder_free(struct recorder *recorder);

/* "cycles" or "cpu-clock". */
const char *recorder_get_source(const struct recorder *recorder);
/* The nominal speed, in cycles a second, at which the frequencies apply; 0 for cpu-clock. */
uint64_t recorder_get_cycle_rate(const struct recorder *recorder);

[[nodiscard]] bool recorder_begin_capture(struct recorder *recorder, const struct cpus *cpus);
/* Afterwards each sample that was due on the captured CPUs is stored. */
[[nodiscard]] bool recorder_end_capture(struct recorder *recorder);

[[nodiscard]] bool recorder_read(struct recorder *recorder);
/* The caller removes those that it no longer needs. */
struct sample_list *recorder_get_samples(const struct recorder *recorder, int cpu);
