#include "sched/ranking.h"

#include <string.h>

#include "base/search.h"

static int compare_tasks(const struct task_info *left, const struct task_info *right)
{
	return COMPARE(left->ids.tid, right->ids.tid) ?: COMPARE(left->key, right->key);
}

/* The index of the first rank that does not sort before `task`. */
static size_t find_index(const struct ranking *ranking, const struct task_info *task)
{
	return PARTITION_POINT(ranking->ranks, rank, compare_tasks(&rank->task, task) < 0);
}

/*
 * The largest weight that can be subtracted from every rank while the weight that is removed, now
 * and earlier, stays at least RANKING_ERROR_DIVISOR times the error.
 */
static uint64_t find_eviction_threshold(const struct ranking *ranking)
{
	uint64_t budget = ranking->sum - RANKING_ERROR_DIVISOR * ranking->max_error;

	for (uint64_t limit = budget / RANKING_ERROR_DIVISOR;;) {
		uint64_t kept_count = 0, kept_weight = 0, threshold = 0;

		FOR_EACH (rank, ranking->ranks) {
			bool is_kept = rank->weight > limit;

			kept_count += is_kept;
			kept_weight += is_kept ? rank->weight : 0;
			threshold = MAX(threshold, is_kept ? 0 : rank->weight);
		}

		/* Each kept weight exceeds its share of the budget, so the divisor is positive. */
		limit = (budget - kept_weight) / (RANKING_ERROR_DIVISOR - kept_count);
		if (threshold <= limit)
			return threshold;
	}
}

/* Leaves fewer than RANKING_ERROR_DIVISOR ranks. */
static void evict_small_ranks(struct ranking *ranking)
{
	uint64_t threshold = find_eviction_threshold(ranking);
	size_t kept_count = 0;

	FOR_EACH (rank, ranking->ranks) {
		if (rank->weight > threshold) {
			rank->weight -= threshold;
			ranking->ranks.items[kept_count++] = *rank;
		}
	}
	ranking->max_error += threshold;
	ranking->ranks.count = kept_count;
	/* Each of thousands of threads can have a ranking that was full once. */
	ranking->ranks.capacity = kept_count + 1;
	ranking->ranks.items = must(
		reallocarray(ranking->ranks.items, ranking->ranks.capacity, sizeof(struct rank)));
}

/* `index` is where the task sorts. */
static struct rank *insert_rank(struct ranking *ranking, size_t index, const struct task_info *task)
{
	if (ranking->ranks.count == RANKING_LIMIT) {
		evict_small_ranks(ranking);
		index = find_index(ranking, task);
	}

	const struct rank *last = EXTEND(ranking->ranks, 1);
	struct rank *rank = &ranking->ranks.items[index];

	memmove(rank + 1, rank, (size_t)(last - rank) * sizeof(*rank));
	*rank = (struct rank){};
	return rank;
}

void ranking_add(struct ranking *ranking, const struct task_info *task, uint64_t amount)
{
	size_t index = find_index(ranking, task);
	bool is_present = index < ranking->ranks.count &&
			  compare_tasks(&ranking->ranks.items[index].task, task) == 0;
	struct rank *rank =
		is_present ? &ranking->ranks.items[index] : insert_rank(ranking, index, task);

	/* The name can have changed. */
	*rank = (struct rank){ *task, rank->total + amount, rank->weight + amount };
	ranking->sum += amount;
}

/* Merges the two sorted lists in place, from their ends. */
static void merge_ranks(struct ranking *ranking, const struct ranking *later)
{
	struct rank *left = EXTEND(ranking->ranks, later->ranks.count);
	struct rank *first = ranking->ranks.items, *end = left + later->ranks.count, *output = end;

	for (size_t index = later->ranks.count; index--;) {
		struct rank rank = later->ranks.items[index];

		while (left > first && compare_tasks(&left[-1].task, &rank.task) > 0)
			*--output = *--left;
		if (left > first && compare_tasks(&left[-1].task, &rank.task) == 0) {
			left--;
			rank.total += left->total;
			rank.weight += left->weight;
		}
		*--output = rank;
	}
	memmove(left, output, (size_t)(end - output) * sizeof(*left));
	ranking->ranks.count -= (size_t)(output - left);
}

void ranking_merge(struct ranking *ranking, const struct ranking *later)
{
	merge_ranks(ranking, later);
	ranking->sum += later->sum;
	ranking->max_error += later->max_error;
	/* Once the totals are inexact, ranks far below the error would only cost memory. */
	if (ranking->ranks.count > RANKING_LIMIT || ranking->max_error)
		evict_small_ranks(ranking);
}

static int compare_totals_descending(const void *left, const void *right)
{
	return COMPARE(((const struct rank *)right)->total, ((const struct rank *)left)->total);
}

void ranking_sort(struct ranking *ranking)
{
	SORT(ranking->ranks, compare_totals_descending);
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->ranks.items);
}
