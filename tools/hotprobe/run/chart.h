/* A BPF_HISTOGRAM as bars. */
#pragma once

#include "snapshot.h"
#include "value.h"

/*
 * In a struct key the slot is the member `slot`, or else the one with a proved scale, or else the
 * last; there is a chart for each value of the others. Returns false, having printed nothing, if
 * the key has no slot.
 */
[[nodiscard]] bool chart_print(struct value_printer *printer, struct snapshot *snapshot,
			       const struct shape *key, const struct shape *value,
			       const struct image_map *map);
