/* What llcstat's program shares with the command. */
#pragma once

#include "include/shared.h"

#define USE_AGGREGATION_CACHE 1

enum counter {
	REFERENCES,
	MISSES,
	COUNTERS,
};

struct aggregation_key {
	struct task_identity identity;
	__u64 cpu;
};

struct aggregation_value {
	__u64 counts[COUNTERS];
	struct task_name name;
};
