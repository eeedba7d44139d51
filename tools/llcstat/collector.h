/* Opens llcstat's counters, attaches its program, and turns its maps into rows. */
#pragma once

#include "command/command.h"
#include "system/perf_event.h"

#include "rows.h"

struct collector;

/* `events` has the attributes of each enum counter. They sample if they have a period. */
[[nodiscard]] struct collector *collector_start(struct run *run,
						const struct perf_event_attr events[COUNTERS]);
void collector_free(struct collector *collector);

/*
 * Hands over the scaled counts since the last call. `is_complete` is false if the counters of some
 * CPU never ran.
 */
[[nodiscard]] bool collector_take_rows(struct collector *collector, bool is_final,
				       struct row **rows, bool *is_complete);
