/* A finished capture, and what it shows against the baseline. */
#pragma once

#include "system/cpus.h"

#include "baseline.h"
#include "findings.h"

struct incident {
	struct cpus cpus;
	uint64_t start_ns, trigger_ns, end_ns, trigger_unix_ns;
	double peak_percent; /* 0 if there was no threshold */
	/* Of consecutive incidents, between which some CPU stays at the threshold. */
	bool is_first_in_series;
	struct profile profile;
};

struct incident_settings {
	uint64_t frequency, watch_frequency;
	bool user_stacks;
	const struct baseline *baselines; /* by CPU */
	struct stack_names *names;
};

struct incident_summary {
	const struct incident *incident;
	/* A count of 1 is one period of this. The baseline is scaled to the same CPU time. */
	uint64_t frequency;
	struct folded folded;
	bool has_user_stacks, has_baseline;
	uint64_t class_counts[SAMPLE_CLASSES], taken_count;
	findings functions, tasks;
};

/* The summary refers to `incident`. */
struct incident_summary incident_summarize(const struct incident *incident,
					   const struct incident_settings *settings);
void incident_summary_release(struct incident_summary *summary);
