#include "report/report.h"

void report_begin_record(struct report *report, const char *type, uint64_t time_ns)
{
	json_begin_record(&report->json, type);
	json_number(&report->json, "time_ns", time_ns);
}

uint64_t report_get_unix_ns(const struct report *report, uint64_t monotonic_time_ns)
{
	return report->start_unix_ns + (monotonic_time_ns - report->start_ns);
}
