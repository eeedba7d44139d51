/* The reading side of programs/include/aggregation.h. */
#pragma once

#include "probe/map.h"
#include "probe/probe.h"

struct aggregation;

struct aggregation_spec {
	size_t key_size, value_size;
	/* Gets each entry once. The same key can come again, with the sums since. */
	map_visitor *visit;
	void *context;
	bool uses_cache; /* as the program's USE_AGGREGATION_CACHE */
};

/* Call before the compile. `size_factor` is above 1 for a program with several keys for each task.
 */
void aggregation_set_parameters(struct parameters *parameters, size_t size_factor);

/* Call before any function is loaded. */
[[nodiscard]] struct aggregation *aggregation_open(struct probe *probe,
						   const struct aggregation_spec *spec);
/*
 * Call once the probes are attached. It starts a thread that empties the kernel's maps before they
 * fill, and returns a descriptor that is readable when aggregation_consume() has entries to visit.
 */
[[nodiscard]] int aggregation_start(struct aggregation *aggregation);
void aggregation_close(struct aggregation *aggregation);

/* Visits what the thread has taken. It has the form of an event handler, and always succeeds. */
[[nodiscard]] bool aggregation_consume(void *context);
/* Runs the program's sync_cpu() on each CPU, and visits all that was added before. */
[[nodiscard]] bool aggregation_collect(struct aggregation *aggregation);
