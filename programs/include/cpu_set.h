/* A parameter that is ANY, one CPU, or LISTED: then each member has a bit in this map. */
#pragma once

#include "shared.h"

BPF_ARRAY(listed_cpus, u8, 1);

static bool cpu_matches(s64 expected, int list, int cpu)
{
	if (expected != LISTED)
		return expected == ANY || cpu == expected;

	u8 *lists = listed_cpus.lookup(&cpu);
	return lists && (*lists >> list & 1);
}
