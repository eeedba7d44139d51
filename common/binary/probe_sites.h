/*
 * Chooses the instructions to probe, such that the probes do not change what the program does. The
 * kernel's uretprobe is never used: it replaces the return address, which breaks any unwinder that
 * runs meanwhile, even one in a signal handler.
 */
#pragma once

#include "binary/function_search.h"
#include "call_filter.h"

struct probe_site {
	const struct binary *binary; /* the function's file, or a library that it owns */
	uint64_t address;
	unsigned roles; /* of enum site_role */
};

/* All zeroes is none. At most one list has items. */
struct probe_sites {
	/* Each call runs one of these, once. */
	address_list instructions;
	/* For the call filter, sorted by `roles` and `binary`. */
	ARRAY_OF(struct probe_site) filtered;
};

/* These fill in `sites`, or fail with the reason. */
[[nodiscard]] bool probe_sites_find_entry(struct binary *binary, const struct function_match *match,
					  struct probe_sites *sites);
/* A function that never returns has none. */
[[nodiscard]] bool probe_sites_find_returns(struct binary *binary,
					    const struct function_match *match,
					    struct probe_sites *sites);
void probe_sites_release(struct probe_sites *sites);

#define AUTO_SITES [[gnu::cleanup(probe_sites_release)]]
