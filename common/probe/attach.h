/*
 * Attaches a probe's functions to tracepoints and perf events. Each attachment lasts until
 * probe_detach() or probe_free(). attach/provider.h has the other kinds.
 */
#pragma once

#include "probe/probe.h"

[[nodiscard]] bool attach_raw_tracepoint(struct probe *probe, const char *function,
					 const char *tracepoint);
[[nodiscard]] bool attach_tracepoint(struct probe *probe, const char *function,
				     const char *category, const char *name);

/* The event stays the caller's, and closing it is what detaches. */
[[nodiscard]] bool attach_perf_event(struct probe *probe, const char *function, int event);
/* The same for a loaded program. A negative `program` is a failure, passed on. */
[[nodiscard]] bool attach_program_to_event(int program, const char *function, int event);
