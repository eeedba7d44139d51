/* The counts of one report, by task and CPU. */
#pragma once

#include "base/hash.h"
#include "report/report.h"
#include "system/cpus.h"

#include "llcstat.h"

constexpr uint32_t ALL_CPUS = UINT32_MAX;

struct row {
	struct aggregation_key key;
	struct task_name name;
	uint64_t counts[COUNTERS];
	bool scaled;
	UT_hash_handle hh;
};

/* How long a group of counters was enabled, and for how much of that it was on the PMU. */
struct counter_times {
	uint64_t enabled_ns, running_ns;
};

struct layout {
	bool per_thread;
	uint64_t top; /* 0: all */
};

void rows_add(struct row **rows, struct aggregation_key key, const struct aggregation_value *value,
	      bool scaled);
/* `times` is indexed by CPU. Returns the number of CPUs whose counters were enabled but never ran.
 */
unsigned rows_scale(struct row *rows, const struct counter_times *times, unsigned cpu_count);
void rows_merge_cpus(struct row **rows);
struct row rows_total(struct row *rows);
/* It sorts them. `is_complete` is false if the counters of some CPU never ran. */
void rows_print(struct report *report, struct row **rows, struct layout layout, bool is_complete,
		uint64_t time_ns);
