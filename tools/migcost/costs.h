/* Migrations summed by CPU pair, and by distance. */
#pragma once

#include "base/hash.h"
#include "report/histogram.h"
#include "system/topology.h"

#include "migcost.h"

struct cost {
	/* It has no cells where percentiles are not kept. */
	struct histogram histogram;
	struct phases phases;
};

struct pair {
	struct pair_key {
		uint16_t from, to, kind;
	} key;
	enum distance distance;
	struct cost cost;
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct costs {
	struct pair *pairs;
	struct cost by_distance[DISTANCE_COUNT][MOVE_KINDS];
	struct cost moved, stayed;
	/* The kernel's moves that are not among `moved`; see migcost(1). */
	uint64_t untimed_move_count;
};

/* Percentiles for each pair of 256 CPUs would take hundreds of megabytes. */
constexpr int PERCENTILE_PAIR_LIMIT = 256;

void costs_add(struct costs *costs, const struct aggregation_key *key,
	       const struct aggregation_value *value, enum distance distance,
	       bool pair_percentiles);
void costs_release(struct costs *costs);

const char *kind_name(enum kind kind);
