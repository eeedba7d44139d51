/* Where and how results are printed. It is all that a printer knows of a run, live or recorded. */
#pragma once

#include "report/json.h"

struct report {
	bool as_json;
	/* Whether there is a report for each interval, which in text starts with its time. */
	bool is_periodic;
	FILE *out;
	struct json json;
	/* One instant on both clocks: when every probe was live. */
	uint64_t start_ns, start_unix_ns;
};

/* Starts a JSON record. `time_ns` is on the monotonic clock. */
void report_begin_record(struct report *report, const char *type, uint64_t time_ns);
uint64_t report_get_unix_ns(const struct report *report, uint64_t monotonic_time_ns);
