/* sysflame's reports, as text, JSON and metrics. */
#pragma once

#include "report/report.h"

#include "archive.h"
#include "incident.h"
#include "kernel_time.h"

/* The text marks the CPUs that are at `threshold_percent`. It may sort `shares`. */
void printer_print_interval(struct report *report, kernel_shares *shares, double threshold_percent,
			    uint64_t time_ns, uint64_t unix_ns);
/* It names the parts of `files` that have been stored. */
void printer_print_incident(struct report *report, const struct incident_summary *summary,
			    const struct capture_files *files);
void printer_write_metrics(FILE *stream, const kernel_shares *shares, uint64_t incident_count);
