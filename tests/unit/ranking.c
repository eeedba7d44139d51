#include "testing.h"

#include "sched/ranking.h"

static void add_amount(struct ranking *ranking, uint32_t tid, uint64_t amount)
{
	ranking_add(ranking, &(struct task_info){ .ids.tid = tid }, amount);
}

TEST(two_alternating_tasks_overtake_a_full_ranking)
{
	struct ranking ranking = {};

	for (uint32_t tid = 100; tid < 100 + RANKING_LIMIT; tid++)
		add_amount(&ranking, tid, 30);
	for (uint32_t turn = 0; turn < 500; turn++)
		add_amount(&ranking, 1 + turn % 2, 4 + turn % 2);
	ranking_sort(&ranking);
	assert_int_equal(ranking.ranks.items[0].task.ids.tid, 2);
	assert_int_equal(ranking.ranks.items[0].total, 1250);
	assert_int_equal(ranking.ranks.items[1].task.ids.tid, 1);
	assert_int_equal(ranking.ranks.items[1].total, 1000);
	ranking_release(&ranking);
}

/* The figures are those of taskwatch(1). */
static void check_error_bound(uint32_t task_count, uint64_t seed, bool merges)
{
	AUTO_FREE uint64_t *missing = allocate_zeroed(task_count, sizeof(*missing));
	struct ranking ranking = {}, part = {};
	uint64_t sum = 0;

	for (int i = 0; i < 50000; i++) {
		/* Skewed towards low TIDs, so that some tasks exceed the bound. */
		uint32_t tid =
			(uint32_t)(random_below(&seed, task_count) >> random_below(&seed, 12));
		uint64_t amount = 1 + random_below(&seed, 1000);

		add_amount(merges ? &part : &ranking, tid, amount);
		if (merges && (i == 49999 || random_below(&seed, 1000) == 0)) {
			ranking_merge(&ranking, &part);
			ranking_release(&part);
			part = (struct ranking){};
		}
		missing[tid] += amount;
		sum += amount;
	}
	assert_int_equal(ranking.sum, sum);
	assert_true(ranking.ranks.count <= 256);
	assert_true(ranking.max_error <= (task_count <= 256 ? 0 : sum / 128));
	FOR_EACH (rank, ranking.ranks) {
		assert_true(rank->total <= missing[rank->task.ids.tid]);
		missing[rank->task.ids.tid] -= rank->total;
	}
	for (uint32_t tid = 0; tid < task_count; tid++)
		assert_true(missing[tid] <= ranking.max_error);
	ranking_release(&ranking);
}

TEST(totals_are_exact_up_to_the_limit_and_within_the_bound_beyond_it)
{
	for (int merges = 0; merges < 2; merges++) {
		check_error_bound(256, 1, merges);
		check_error_bound(257, 2, merges);
		check_error_bound(5000, 3, merges);
		check_error_bound(1000000, 4, merges);
	}
}

RUN_TESTS(CASE(two_alternating_tasks_overtake_a_full_ranking),
	  CASE(totals_are_exact_up_to_the_limit_and_within_the_bound_beyond_it))
