/* Attaches cpudist's program, and turns its maps into rows. */
#pragma once

#include "command/command.h"
#include "system/cpus.h"

#include "rows.h"

struct collector;

/* `view` and `cpus` must outlast the collector. */
[[nodiscard]] struct collector *collector_start(struct run *run, const struct view *view,
						const struct cpus *cpus);
void collector_free(struct collector *collector);

/* Hands over the intervals that have ended since the last call, and those unfinished at `now_ns`.
 */
[[nodiscard]] bool collector_take_rows(struct collector *collector, struct row **rows,
				       uint64_t *now_ns);
