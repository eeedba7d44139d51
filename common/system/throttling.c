#include "system/throttling.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

static uint64_t get_rate_limit(struct throttling *throttling)
{
	if (!throttling->rate_limit) {
		AUTO_FREE char *text =
			file_read_text("/proc/sys/kernel/perf_event_max_sample_rate");

		throttling->rate_limit = text ? strtoull(text, nullptr, 10) : 0;
	}
	return throttling->rate_limit;
}

static bool is_always_below_limit(struct throttling *throttling)
{
	return throttling->frequency && throttling->frequency < get_rate_limit(throttling);
}

void throttling_add_record(const struct perf_event_header *record, void *context)
{
	struct throttling *throttling = context;
	const uint64_t *fields = (const uint64_t *)(record + 1);
	bool is_below_limit = is_always_below_limit(throttling);

	if (record->type == PERF_RECORD_THROTTLE) {
		throttling->start_ns = fields[0];
		*throttling->loss_count += !is_below_limit;
	} else if (record->type == PERF_RECORD_UNTHROTTLE) {
		/* A tick came before the restart. The event's count omits such a span. */
		*throttling->loss_count +=
			is_below_limit && throttling->start_ns &&
			fields[0] - throttling->start_ns >= SECOND / throttling->frequency;
		throttling->start_ns = 0;
	} else if (record->type == PERF_RECORD_LOST) {
		/* After an ID comes the number of lost records, two for each span. */
		*throttling->loss_count += fields[1] / 2;
	}
}

bool throttling_should_restart(struct throttling *throttling, uint64_t sample_count,
			       uint64_t enabled_ns)
{
	double mean_rate = (double)(sample_count - throttling->sample_count) * (double)SECOND /
			   (double)MAX(enabled_ns - throttling->enabled_ns, 1);
	/* Half the limit, because throttling holds the mean rate of a fast event at the limit. */
	bool is_slow = throttling->frequency ? is_always_below_limit(throttling)
					     : mean_rate < (double)get_rate_limit(throttling) / 2;

	throttling->sample_count = sample_count;
	throttling->enabled_ns = enabled_ns;
	if (is_slow)
		throttling->start_ns = 0;
	return is_slow;
}
