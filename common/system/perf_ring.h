/* The buffer of records that a perf event writes to. */
#pragma once

#include "system/perf_event.h"

struct perf_ring;

/* `pages` is a power of two. */
[[nodiscard]] struct perf_ring *perf_ring_open(int event, size_t pages);
void perf_ring_close(struct perf_ring *ring);

typedef void perf_record_visitor(const struct perf_event_header *record, void *context);
void perf_ring_drain(struct perf_ring *ring, perf_record_visitor *visit, void *context);
