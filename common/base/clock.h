#pragma once

#include <stdint.h>
#include <time.h>

constexpr uint64_t MICROSECOND = 1000;
constexpr uint64_t MILLISECOND = 1000 * MICROSECOND;
constexpr uint64_t SECOND = 1000 * MILLISECOND;

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

extern uint64_t monotonic_offset_ns;

/* Probes know nothing of time namespaces. Call it before any time is taken. */
void clock_leave_time_namespace(void);

/* The clock of bpf_ktime_get_ns(). */
static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - monotonic_offset_ns;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND) };
}

static inline double milliseconds_since(uint64_t start_ns)
{
	return (double)(monotonic_ns() - start_ns) / (double)MILLISECOND;
}
