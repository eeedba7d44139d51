/* When each group was out of CPU quota. A group is a cgroup's run queue on one CPU. */
#pragma once

#include "base/memory.h"

typedef ARRAY_OF(uint64_t) group_keys;

struct time_range {
	uint64_t start_ns, end_ns;
};

/* All zeroes is empty. */
struct quota_history {
	struct throttled_group *groups; /* NULL until one has been throttled */
	/* No throttling event has been lost since this time. */
	uint64_t complete_since_ns;
};

void quota_history_throttle(struct quota_history *history, uint64_t group_key, uint64_t time_ns);
void quota_history_unthrottle(struct quota_history *history, uint64_t group_key, uint64_t time_ns);

/*
 * The earliest part of `range` in which one of `groups` was throttled. If there is none, it is the
 * empty range at the end.
 */
struct time_range quota_history_find_throttled(const struct quota_history *history,
					       const group_keys *groups, struct time_range range);

/* Frees the periods that ended before `time_ns`. */
void quota_history_remove_before(struct quota_history *history, uint64_t time_ns);
/* Frees all periods. For lost events, and for the end. */
void quota_history_reset(struct quota_history *history, uint64_t time_ns);
