/* Checks the threshold, and decides which samples belong to an incident and which to a baseline. */
#pragma once

#include "incident.h"
#include "kernel_time.h"
#include "recorder.h"

enum incident_result {
	INCIDENT_WRITTEN,
	INCIDENT_EMPTY,  /* there was nothing to draw, so there are no files */
	INCIDENT_FAILED, /* the files could not be written; the error is set */
};

struct watch_plan {
	struct recorder_plan recording;
	struct threshold threshold;
	uint64_t capture_ns, cooldown_ns;
	bool now;
	uint64_t incident_limit; /* 0: none */
	/* Gets each finished capture. */
	enum incident_result (*on_incident)(struct run *run,
					    const struct incident_summary *summary);
};

struct watch;

/* It stops the run's loop when it has captured enough. */
[[nodiscard]] struct watch *watch_start(struct run *run, const struct watch_plan *plan);
void watch_free(struct watch *watch);

/* Checks once more, and ends a capture that is under way. */
[[nodiscard]] bool watch_finish(struct watch *watch);

/* Of the online CPUs, over the trailing interval. These two accept NULL. */
kernel_shares watch_list_shares(const struct watch *watch);
uint64_t watch_get_incident_count(const struct watch *watch);
const char *watch_get_source(const struct watch *watch);
