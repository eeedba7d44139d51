#include "sched/cpu_history.h"

#include <string.h>

#include "base/search.h"

/* A block's size is this times a power of two. */
constexpr size_t MIN_BLOCK_SIZE = 16;

void cpu_history_append(struct cpu_history *history, const struct on_cpu_interval *interval)
{
	if (interval->end_ns > interval->start_ns)
		APPEND(history->intervals, *interval);
}

/* The index of the first interval that ends after `time_ns`. */
static size_t find_interval(const struct cpu_history *history, uint64_t time_ns)
{
	return PARTITION_POINT(history->intervals, interval, interval->end_ns <= time_ns);
}

static void rank_interval(const struct on_cpu_interval *interval, uint64_t start_ns,
			  uint64_t end_ns, struct ranking *ranking)
{
	start_ns = MAX(start_ns, interval->start_ns);
	end_ns = MIN(end_ns, interval->end_ns);
	if (end_ns > start_ns)
		ranking_add(ranking, &interval->task, end_ns - start_ns);
}

/* No two blocks have the same midpoint. */
static size_t get_block_index(size_t first, size_t size)
{
	return (2 * first + size) / MIN_BLOCK_SIZE;
}

static const struct ranking *get_block_ranking(struct cpu_history *history, size_t first,
					       size_t size)
{
	struct ranking *ranking = &history->block_rankings.items[get_block_index(first, size)];

	if (ranking->sum)
		return ranking;
	if (size > MIN_BLOCK_SIZE) {
		ranking_merge(ranking, get_block_ranking(history, first, size / 2));
		ranking_merge(ranking, get_block_ranking(history, first + size / 2, size / 2));
		return ranking;
	}
	for (size_t index = first; index < first + size; index++)
		rank_interval(&history->intervals.items[index], 0, UINT64_MAX, ranking);
	return ranking;
}

/* The intervals from `first` up to `end`, which are multiples of MIN_BLOCK_SIZE. */
static void rank_blocks(struct cpu_history *history, size_t first, size_t end,
			struct ranking *ranking)
{
	/* Otherwise each thread's ranking would grow to hold the small blocks at both ends. */
	struct ranking combined = {};

	while (history->block_rankings.count < get_block_index(end, 0))
		APPEND(history->block_rankings, (struct ranking){});
	for (size_t size; first < end; first += size) {
		for (size = MIN_BLOCK_SIZE; first % (2 * size) == 0 && first + 2 * size <= end;)
			size *= 2;
		ranking_merge(&combined, get_block_ranking(history, first, size));
	}
	ranking_merge(ranking, &combined);
	ranking_release(&combined);
}

void cpu_history_rank_tasks(struct cpu_history *history, uint64_t start_ns, uint64_t end_ns,
			    struct ranking *ranking)
{
	size_t index = find_interval(history, start_ns), last = find_interval(history, end_ns);
	/* The intervals at `index` and `last` can lie partly outside the range. */
	size_t blocks_first = roundup(index + 1, MIN_BLOCK_SIZE);
	size_t blocks_end = last - last % MIN_BLOCK_SIZE;

	if (blocks_first < blocks_end) {
		for (; index < blocks_first; index++)
			rank_interval(&history->intervals.items[index], start_ns, end_ns, ranking);
		rank_blocks(history, blocks_first, blocks_end, ranking);
		index = blocks_end;
	}
	for (; index <= last && index < history->intervals.count; index++)
		rank_interval(&history->intervals.items[index], start_ns, end_ns, ranking);
}

static void clear_block_rankings(struct cpu_history *history)
{
	FOR_EACH (ranking, history->block_rankings)
		ranking_release(ranking);
	history->block_rankings.count = 0;
}

void cpu_history_remove_oldest(struct cpu_history *history, size_t interval_count)
{
	struct on_cpu_interval *intervals = history->intervals.items;

	history->intervals.count -= interval_count;
	memmove(intervals, intervals + interval_count,
		history->intervals.count * sizeof(*intervals));
	clear_block_rankings(history);
}

void cpu_history_release(struct cpu_history *history)
{
	clear_block_rankings(history);
	free(history->block_rankings.items);
	free(history->intervals.items);
}
