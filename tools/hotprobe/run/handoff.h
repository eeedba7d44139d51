/*
 * Under --watch, the programs of two sessions are attached at once during a reload. Each CPU has a
 * generation number, and a program runs only where that is its own, so one of them sees each event.
 */
#pragma once

#include "probe/probe.h"

struct handoff;

[[nodiscard]] struct handoff *handoff_new(void);
void handoff_free(struct handoff *handoff);

/*
 * Appends code that returns `result` unless the next generation is active. It keeps R1, and
 * clobbers R0 and R2 to R6.
 */
void handoff_emit_check(const struct handoff *handoff, int32_t result, instructions *code);
/* Activates the programs that were loaded since the last call, and deactivates all others. */
void handoff_advance(struct handoff *handoff);
