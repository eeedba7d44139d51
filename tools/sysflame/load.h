/* How each CPU has spent the trailing interval, from /proc/stat. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct load;

/* It keeps the readings that cover `window_ns`. */
[[nodiscard]] struct load *load_new(unsigned cpu_count, uint64_t window_ns);
void load_free(struct load *load);

/* `tick_ns` is the unit of the text's counters. */
void load_add_reading(struct load *load, const char *proc_stat, uint64_t tick_ns, uint64_t time_ns);

struct cpu_load {
	bool is_online;
	uint64_t start_ns, length_ns;
	/* System, irq and softirq. */
	uint64_t kernel_ns;
	/* The irq and softirq part of kernel_ns. */
	uint64_t interrupt_ns;
	/* In no column. A tickless idle CPU accounts for its interrupts nowhere. */
	uint64_t unaccounted_ns;
	/* Idle includes iowait. */
	uint64_t idle_ns, steal_ns;
};

/* From the first reading within the window that is not before `since_ns`, up to the latest. */
struct cpu_load load_of_cpu(const struct load *load, int cpu, uint64_t since_ns);
