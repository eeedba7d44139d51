/* Attaches taskwatch's BPF program, and feeds its events to a timeline. */
#pragma once

#include "command/command.h"

#include "summary.h"

struct collector;

void collector_set_parameters(struct parameters *parameters, uint64_t buffer_size,
			      bool captures_stacks);

/* Starts to create the ring buffer, which goes on during the compile. */
struct collector *collector_new(struct run *run, uint64_t buffer_size);
void collector_free(struct collector *collector);

/* Marks the run's start. The observer is first called when the run's loop turns. */
[[nodiscard]] bool collector_start(struct collector *collector, struct timeline_observer observer);
bool collector_measures_throttling(const struct collector *collector);
/* Whether the last switch of every selected thread has been read. */
bool collector_has_settled(struct collector *collector);
/* Ends the trace, and sets the run's losses. `summary` points into the collector. */
[[nodiscard]] bool collector_finish(struct collector *collector, struct summary *summary);
