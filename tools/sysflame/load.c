#include "load.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The columns of /proc/stat. Those for guests that follow are part of the first two. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

struct cpu_reading {
	bool is_present;
	uint64_t kernel_ns, interrupt_ns, idle_ns, steal_ns, accounted_ns;
};

struct reading {
	uint64_t time_ns;
	struct cpu_reading *cpus;
};

struct load {
	unsigned cpu_count;
	uint64_t window_ns;
	ARRAY_OF(struct reading) readings; /* oldest first */
};

struct load *load_new(unsigned cpu_count, uint64_t window_ns)
{
	struct load *load = NEW(struct load);

	load->cpu_count = cpu_count;
	load->window_ns = window_ns;
	return load;
}

void load_free(struct load *load)
{
	if (!load)
		return;
	FOR_EACH (reading, load->readings)
		free(reading->cpus);
	free(load->readings.items);
	free(load);
}

/* An offline CPU has no line, so the number in each is what counts. */
static void parse_line(const struct load *load, const char *line, uint64_t tick_ns,
		       struct cpu_reading *cpus)
{
	char *rest = (char *)text_after(line, "cpu");
	unsigned long cpu =
		rest && isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : ULONG_MAX;

	if (cpu >= load->cpu_count)
		return;
	cpus[cpu] = (struct cpu_reading){ .is_present = true };
	for (int column = 0; column < COLUMNS; column++) {
		uint64_t ns = strtoull(rest, &rest, 10) * tick_ns;

		cpus[cpu].accounted_ns += ns;
		if (column == SYSTEM || column == IRQ || column == SOFTIRQ)
			cpus[cpu].kernel_ns += ns;
		if (column == IRQ || column == SOFTIRQ)
			cpus[cpu].interrupt_ns += ns;
		if (column == IDLE || column == IOWAIT)
			cpus[cpu].idle_ns += ns;
		if (column == STEAL)
			cpus[cpu].steal_ns = ns;
	}
}

void load_add_reading(struct load *load, const char *proc_stat, uint64_t tick_ns, uint64_t time_ns)
{
	struct reading added = { time_ns, allocate_zeroed(load->cpu_count, sizeof(*added.cpus)) };

	for (const char *line = proc_stat; *line;
	     line = strchrnul(line, '\n'), line += *line == '\n')
		parse_line(load, line, tick_ns, added.cpus);
	APPEND(load->readings, added);

	/*
	 * Timers run a little late, so the oldest to keep is the one nearest to the window's start.
	 */
	struct reading *readings = load->readings.items;
	while (load->readings.count > 2 &&
	       (readings[0].time_ns + readings[1].time_ns) / 2 + load->window_ns < time_ns) {
		free(readings[0].cpus);
		memmove(readings, readings + 1, --load->readings.count * sizeof(*readings));
	}
}

/* The counters can go backwards. */
static uint64_t growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

struct cpu_load load_of_cpu(const struct load *load, int cpu, uint64_t since_ns)
{
	const struct reading *last = &load->readings.items[load->readings.count - 1];
	const struct reading *first = load->readings.items;

	if (!last->cpus[cpu].is_present)
		return (struct cpu_load){};
	while (first < last && (first->time_ns < since_ns || !first->cpus[cpu].is_present))
		first++;

	uint64_t length_ns = last->time_ns - first->time_ns;
	return (struct cpu_load){
		.is_online = true,
		.start_ns = first->time_ns,
		.length_ns = length_ns,
		.kernel_ns = MIN(growth(first->cpus[cpu].kernel_ns, last->cpus[cpu].kernel_ns),
				 length_ns),
		.interrupt_ns = growth(first->cpus[cpu].interrupt_ns, last->cpus[cpu].interrupt_ns),
		.unaccounted_ns =
			growth(growth(first->cpus[cpu].accounted_ns, last->cpus[cpu].accounted_ns),
			       length_ns),
		.idle_ns = growth(first->cpus[cpu].idle_ns, last->cpus[cpu].idle_ns),
		.steal_ns = growth(first->cpus[cpu].steal_ns, last->cpus[cpu].steal_ns),
	};
}
