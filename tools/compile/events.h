#pragma once

#include "unit.h"

/* Event N of the image has the type of the variable with this name and N, in the program's BTF. */
#define EVENT_VARIABLE_PREFIX "hotprobe_event."

/*
 * Adds to the image each type of record that each output carries, and answers the program's
 * hotprobe_query_event() calls. An output whose records would not tell their type or their exact
 * size gets trailers; a perf output then becomes a ring buffer.
 */
void events_resolve(struct unit *unit);
