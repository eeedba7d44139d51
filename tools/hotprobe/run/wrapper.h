/*
 * Code around each function, which notes that it has fired, stops it, and lets maps be cleared.
 *
 * Reading a map and then clearing it loses what comes between. So a map that is to be cleared has a
 * twin, and each function is loaded twice over, once for each of the two, behind a switch.
 */
#pragma once

#include "probe/probe.h"

#include "handoff.h"

struct wrapper;

/* Call before any function is loaded. */
[[nodiscard]] struct wrapper *wrapper_new(struct probe *probe);
void wrapper_free(struct wrapper *wrapper);
[[nodiscard]] bool wrapper_add_twin(struct wrapper *wrapper, size_t map_index);
/* The functions will run only in the next generation of `handoff`, unless that is NULL. */
void wrapper_set_handoff(struct wrapper *wrapper, const struct handoff *handoff);
/* Each run of the function takes one from the map, an array of one 64-bit number. */
void wrapper_count_down(struct wrapper *wrapper, const char *function, int map);
/* How often functions have run on sampling events. */
[[nodiscard]] bool wrapper_read_sample_count(const struct wrapper *wrapper, uint64_t *count);

[[nodiscard]] bool wrapper_read_fired(const struct wrapper *wrapper, const char *function,
				      bool *has_fired);
/*
 * Makes every function return at once. Detaching can take the kernel a tenth of a second for each.
 */
[[nodiscard]] bool wrapper_stop(struct wrapper *wrapper);

/* Sends the functions to the other twins, and waits until none is still using the former. */
[[nodiscard]] bool wrapper_switch(struct wrapper *wrapper);
/* Of a map and its twin, the one that is not in use; for a map without a twin, -1. */
[[nodiscard]] int wrapper_idle_twin(const struct wrapper *wrapper, size_t map_index);
