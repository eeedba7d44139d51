#include "costs.h"

const char *kind_name(enum kind kind)
{
	static const char *const names[] = {
		[KIND_FORCED] = "forced",
		[KIND_WAKEUP] = "wakeup",
		[KIND_BALANCE] = "balance",
		[KIND_STAYED] = "stayed",
	};

	return names[kind];
}

static void add(struct cost *cost, uint32_t bin, const struct aggregation_value *value,
		bool percentiles)
{
	if (percentiles)
		histogram_add_cell(
			&cost->histogram,
			(struct histogram_cell){ histogram_bin_low_ns(bin), value->count });
	else
		cost->histogram.count += value->count;
	histogram_add_sums(&cost->histogram, value->total_ns, value->max_ns);
	cost->phases.leave_ns += value->phases.leave_ns;
	cost->phases.arrive_ns += value->phases.arrive_ns;
	cost->phases.split_count += value->phases.split_count;
	cost->phases.resume_ns += value->phases.resume_ns;
	cost->phases.resume_count += value->phases.resume_count;
	cost->phases.in_to_in_ns += value->phases.in_to_in_ns;
	cost->phases.in_to_in_count += value->phases.in_to_in_count;
}

void costs_add(struct costs *costs, const struct aggregation_key *key,
	       const struct aggregation_value *value, enum distance distance, bool pair_percentiles)
{
	if (key->kind >= MOVE_KINDS) {
		add(&costs->stayed, key->bin, value, true);
		return;
	}

	struct pair_key pair_key = { key->from, key->to, key->kind };
	struct pair *pair = HASHED_ENSURE(costs->pairs, &pair_key);
	pair->distance = distance;
	add(&pair->cost, key->bin, value, pair_percentiles);
	add(&costs->by_distance[distance][key->kind], key->bin, value, true);
	add(&costs->moved, key->bin, value, true);
}

void costs_release(struct costs *costs)
{
	FOR_EACH_HASHED (pair, costs->pairs)
		histogram_release(&pair->cost.histogram);
	HASHED_FREE(costs->pairs);
	for (size_t distance = 0; distance < DISTANCE_COUNT; distance++) {
		for (size_t kind = 0; kind < MOVE_KINDS; kind++)
			histogram_release(&costs->by_distance[distance][kind].histogram);
	}
	histogram_release(&costs->moved.histogram);
	histogram_release(&costs->stayed.histogram);
	*costs = (struct costs){};
}
