#include "cache_level.h"

#include <string.h>

#include "base/memory.h"

const char *cache_level_of(const char *cpuinfo)
{
	static const struct {
		const char *sign, *level;
	} cpus[] = {
		/*
		 * LONGEST_LAT_CACHE, on both kinds of core of a hybrid:
		 * arch/x86/events/intel/core.c
		 */
		{ "GenuineIntel", "last-level cache" },
		/* The L3 has a PMU of its own, which knows no tasks: arch/x86/events/amd/core.c */
		{ "AuthenticAMD", "L2 cache" },
		{ "HygonGenuine", "L2 cache" },
		/* L1D_CACHE and L1D_CACHE_REFILL: armv8_pmuv3_perf_map */
		{ "CPU implementer", "L1 data cache" },
	};

	for (size_t i = 0; i < countof(cpus); i++) {
		if (strstr(cpuinfo, cpus[i].sign))
			return cpus[i].level;
	}
	return "cache of unknown level";
}
