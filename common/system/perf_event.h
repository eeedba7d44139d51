/* Perf events. One that is opened here is on one CPU, and for all tasks. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define EVENT_SOURCES "/sys/bus/event_source/devices"

struct perf_event_name {
	const char *name;
	uint32_t type;
	uint64_t config;
};

/* perf's generic names. The list ends with a NULL name. */
extern const struct perf_event_name perf_event_names[];

/* A generic name, or rNNN in hexadecimal. It sets the type and the config. */
[[nodiscard]] bool perf_event_parse(const char *name, struct perf_event_attr *attributes);
/* Whether the event counts nanoseconds, and is sampled by a timer. */
bool perf_event_is_clock(const struct perf_event_attr *attributes);
/* The kernel samples its clock events no more often than every 10 us, whatever it is asked. */
uint64_t perf_event_real_period(const struct perf_event_attr *attributes, uint64_t period);
/* On a hybrid CPU, aims a hardware or raw event at the PMU of this CPU's kind of core. */
void perf_event_aim(const char *event_sources, struct perf_event_attr *attributes, int cpu);

/* On failure errno is the kernel's answer, and always ENODEV for an offline CPU. */
[[nodiscard]] int perf_event_open_on_cpu(const struct perf_event_attr *attributes, int cpu);
/* The same, as a member of the group of the descriptor `leader`; -1 starts a new group. */
[[nodiscard]] int perf_event_open_in_group(const struct perf_event_attr *attributes, int cpu,
					   int leader);
/* For a tracepoint or a probe, whose program runs on all CPUs, whichever it is opened on. */
[[nodiscard]] int perf_event_open_anywhere(struct perf_event_attr attributes);
/* Spins briefly, and gives the event's count for each second of that; 0 if it cannot be sampled. */
uint64_t perf_event_measure_rate(const char *name);
/*
 * `source` is "kprobe" or "uprobe". Unlike a probe made in kprobe_events, this one ends with its
 * descriptor. For a kprobe without a name, `offset` is the address. While a uprobe exists, the
 * kernel increments the semaphore at the file offset `semaphore_offset`, unless that is 0.
 */
[[nodiscard]] int perf_event_open_probe(const char *source, const char *name, uint64_t offset,
					uint32_t semaphore_offset, bool on_return);
/* Whether an errno from that means that the machine has no such counter. */
bool perf_event_is_unsupported(int error);
