/* What a run failed to count: the program's `losses` map, and what the command adds itself. */
#pragma once

#include "include/shared.h"
#include "probe/probe.h"

struct losses {
	uint64_t counts[LOSS_CAUSES];
	/* The events that were not lost, since the start. The command keeps it up to date. */
	uint64_t counted;
	/* If set, `counted` is of buffered events only, and does not compare with other causes. */
	bool counts_only_buffers;
};

/* Adds the probe's counts so far. */
[[nodiscard]] bool losses_add_from_probe(struct losses *losses, struct probe *probe,
					 const char *map_name);

/* Counted and lost together, in the unit of the cause; 0 if the cause has no such total. */
uint64_t losses_get_total(const struct losses *losses, enum loss cause);

const char *loss_name(enum loss cause);
const char *loss_explanation(enum loss cause);
