/* The events for which an attached function did not run. */
#pragma once

#include "attach/provider.h"

struct misses {
	/* Another BPF program, a map system call or another kprobe was running on the CPU. */
	uint64_t skipped_count;
	/* Calls for which a return probe had no free instance, or that the call filter lost. */
	uint64_t missed_return_count;
};

/* Whether the kernel reports the misses of this link, as it does from Linux 6.7 on. */
bool misses_are_reported(const struct kprobe_link *link);
[[nodiscard]] bool misses_read(const struct attach_context *context, struct misses *misses);
