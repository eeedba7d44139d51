/* Sets of CPU numbers, which may have gaps. */
#pragma once

#include <stdint.h>

/* The largest NR_CPUS of any architecture. */
constexpr int CPUS_LIMIT = 8192;

struct cpus {
	uint64_t bits[CPUS_LIMIT / 64];
};

/* The kernel's list format: "0-3,8". */
[[nodiscard]] bool cpus_parse(const char *text, struct cpus *cpus);
char *cpus_format(const struct cpus *cpus);

void cpus_add(struct cpus *cpus, int cpu);
bool cpus_contain(const struct cpus *cpus, int cpu);
int cpus_count(const struct cpus *cpus);
/* The lowest member above `cpu`, or -1. */
int cpus_next(const struct cpus *cpus, int cpu);

#define FOR_EACH_CPU(cpu, cpus) \
	for (int cpu = cpus_next(cpus, -1); cpu >= 0; cpu = cpus_next(cpus, cpu))

[[nodiscard]] bool cpus_online(struct cpus *cpus);
/* These never change, so they are read once. Ends the process if there is no sysfs. */
const struct cpus *cpus_possible(void);
/* The size of an array that is indexed by CPU number. */
unsigned cpus_array_size(void);
/* Fails, naming the CPU, if a member is not a possible CPU of this machine. */
[[nodiscard]] bool cpus_check_exist(const struct cpus *cpus);
