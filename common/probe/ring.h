/*
 * Reads a BPF ring buffer. Unlike libbpf's reader it stops where the producers were when it began,
 * so a flood cannot keep it from signals, and it tells whether it saw all that came before.
 */
#pragma once

#include "probe/probe.h"

constexpr size_t RING_RECORD_LIMIT = 64 << 10;

struct ring;

/* `size` is a power of two, at least a page; 0 keeps what the text says. */
[[nodiscard]] struct ring *ring_open(struct probe *probe, const char *name, uint32_t size);
void ring_close(struct ring *ring);

/* Readable when a program has asked to wake the reader. */
int ring_descriptor(const struct ring *ring);

typedef void ring_visitor(const void *record, size_t size, void *context);

/* Returns false if it stopped early, at a record that is still being written. */
bool ring_drain(struct ring *ring, ring_visitor *visit, void *context);
