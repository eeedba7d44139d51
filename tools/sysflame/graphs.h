/* Renders an incident's files in memory. */
#pragma once

#include "probe/selection.h"

#include "archive.h"
#include "incident.h"

struct graph_settings {
	/* For the titles. */
	const char *source, *host_name, *kernel_release;
	const struct selection *selection;
	bool has_pprof;
};

/* The result has no parts if the summary has no stacks to draw. */
struct capture_files graphs_render(const struct incident_summary *summary,
				   const struct graph_settings *settings);
