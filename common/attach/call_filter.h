/* Probes a user function whose sites do not run once for each call. See programs/call_filter.c. */
#pragma once

#include "attach/user_probes.h"
#include "binary/probe_sites.h"

/* The first call creates `context->call_filter`. */
[[nodiscard]] bool call_filter_attach(struct attach_context *context,
				      const struct attachment *attachment,
				      const struct probe_sites *sites);
/* Adds to `*missed_count` the returns for which the filter could not run the user's program. */
[[nodiscard]] bool call_filter_count_missed(const struct attach_context *filter,
					    uint64_t *missed_count);
