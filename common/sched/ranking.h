/* Totals by task, in bounded memory. */
#pragma once

#include "base/memory.h"
#include "include/sched_event.h"

constexpr int RANKING_LIMIT = 256;
constexpr int RANKING_ERROR_DIVISOR = 128;

struct rank {
	struct task_info task;
	/* Since the task was last inserted, so never more than its true total. */
	uint64_t total;
	/* `total` less evictions. The true total is at most this + the ranking's `max_error`. */
	uint64_t weight;
};

/*
 * A Misra-Gries summary, exact for up to RANKING_LIMIT tasks. Beyond that, no total is short by
 * more than `max_error`, nor has an absent task more, and `max_error` is at most
 * sum / RANKING_ERROR_DIVISOR. A task is a pair of a TID and a key. All zeroes is empty.
 */
struct ranking {
	ARRAY_OF(struct rank) ranks; /* by task, until ranking_sort() */
	uint64_t sum, max_error;
};

void ranking_add(struct ranking *ranking, const struct task_info *task, uint64_t amount);
/* Adds all that was added to `later`, with the same guarantees. */
void ranking_merge(struct ranking *ranking, const struct ranking *later);
/* Largest first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);
void ranking_release(struct ranking *ranking);
