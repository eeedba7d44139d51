#include "sched/quota_history.h"

#include "base/hash.h"
#include "base/search.h"

constexpr uint64_t STILL_THROTTLED = UINT64_MAX;

struct throttled_group {
	uint64_t key;
	ARRAY_OF(struct time_range) periods; /* in time order; never empty */
	UT_hash_handle hh;
};

static struct time_range *get_last_period(const struct throttled_group *group)
{
	return &group->periods.items[group->periods.count - 1];
}

void quota_history_throttle(struct quota_history *history, uint64_t group_key, uint64_t time_ns)
{
	struct throttled_group *group = HASHED_ENSURE(history->groups, &group_key);

	if (!group->periods.count || get_last_period(group)->end_ns != STILL_THROTTLED)
		APPEND(group->periods, (struct time_range){ time_ns, STILL_THROTTLED });
}

void quota_history_unthrottle(struct quota_history *history, uint64_t group_key, uint64_t time_ns)
{
	struct throttled_group *group = HASHED_ENSURE(history->groups, &group_key);

	/* It was throttled before the first event that could have reported it. */
	if (!group->periods.count)
		APPEND(group->periods, (struct time_range){ history->complete_since_ns, time_ns });
	else if (get_last_period(group)->end_ns == STILL_THROTTLED)
		get_last_period(group)->end_ns = time_ns;
}

/* The index of the first period that ends after `time_ns`. */
static size_t find_period(const struct throttled_group *group, uint64_t time_ns)
{
	return PARTITION_POINT(group->periods, period, period->end_ns <= time_ns);
}

struct time_range quota_history_find_throttled(const struct quota_history *history,
					       const group_keys *groups, struct time_range range)
{
	struct time_range first = { range.end_ns, range.end_ns };

	FOR_EACH (key, *groups) {
		const struct throttled_group *group = HASHED_FIND(history->groups, key);
		size_t index = group ? find_period(group, range.start_ns) : 0;

		if (group && index < group->periods.count &&
		    group->periods.items[index].start_ns < first.start_ns)
			first = group->periods.items[index];
	}
	return (struct time_range){ MAX(first.start_ns, range.start_ns),
				    MIN(first.end_ns, range.end_ns) };
}

void quota_history_remove_before(struct quota_history *history, uint64_t time_ns)
{
	FOR_EACH_HASHED (group, history->groups) {
		struct time_range *periods = group->periods.items;
		size_t removed_count = find_period(group, time_ns);

		group->periods.count -= removed_count;
		memmove(periods, periods + removed_count, group->periods.count * sizeof(*periods));
		if (!group->periods.count) {
			free(periods);
			HASHED_REMOVE(history->groups, group);
		}
	}
}

void quota_history_reset(struct quota_history *history, uint64_t time_ns)
{
	quota_history_remove_before(history, STILL_THROTTLED);
	history->complete_since_ns = time_ns;
}
