/* Reads a BPF_PERF_OUTPUT map, whose buffers are one for each CPU. */
#pragma once

#include "command/loop.h"
#include "probe/ring.h"

struct perf_output;

/* `on_wakeup` is called when a buffer is a quarter full. */
[[nodiscard]] struct perf_output *perf_output_open(int map, struct loop *loop,
						   loop_handler *on_wakeup, void *context);
void perf_output_close(struct perf_output *output);

/*
 * In time order. The kernel pads a record by up to 7 bytes. With `all`, none is held back for that.
 */
void perf_output_drain(struct perf_output *output, bool all, ring_visitor *visit, void *context);
