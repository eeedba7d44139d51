/* The reading side of programs/include/double_buffer.h. */
#pragma once

#include "probe/probe.h"

struct double_buffer {
	struct probe *probe;
	uint64_t generation;
};

/* Runs the program's sync_cpu() on each CPU, for the first time. */
[[nodiscard]] bool double_buffer_start(struct double_buffer *buffer, struct probe *probe);
/* Afterwards no probe writes to the buffer that was being filled. */
[[nodiscard]] bool double_buffer_swap(struct double_buffer *buffer);
/* 0 or 1: the buffer that the last swap released. */
unsigned double_buffer_get_released(const struct double_buffer *buffer);

/* A per-CPU array that has a pair of values for each index, one for each buffer. */
struct per_cpu_pairs {
	int map;
	size_t value_size; /* a multiple of 8 */
	void (*visit)(const void *value, unsigned pair_index, void *context);
	void *context;
};

/* Visits each CPU's released value of one pair, and clears it. */
[[nodiscard]] bool double_buffer_drain(const struct double_buffer *buffer,
				       const struct per_cpu_pairs *pairs, unsigned pair_index);
