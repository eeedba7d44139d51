#include "testing.h"

#include "cache_level.h"
#include "rows.h"

TEST(the_cache_is_named_by_the_cpu)
{
	assert_string_equal(
		cache_level_of("processor\t: 0\nvendor_id\t: GenuineIntel\nmodel\t\t: 143\n"),
		"last-level cache");
	assert_string_equal(cache_level_of("vendor_id\t: GenuineIntel\nmodel name\t: 12th Gen "
					   "Intel(R) Core(TM) i7-1260P\n"),
			    "last-level cache");
	assert_string_equal(cache_level_of("vendor_id\t: AuthenticAMD\ncpu family\t: 25\n"),
			    "L2 cache");
	assert_string_equal(
		cache_level_of("processor\t: 0\nBogoMIPS\t: 50.00\nCPU implementer\t: 0x41\n"),
		"L1 data cache");
	assert_string_equal(cache_level_of("cpu\t\t: POWER9\n"), "cache of unknown level");
}

TEST(multiplexed_counts_are_scaled_by_their_cpus_times_and_marked)
{
	const struct counter_times times[] = { { 100, 100 }, { 100, 25 } };
	struct row *rows = nullptr;
	struct capture capture;
	struct report report = { .out = capture_begin(&capture) };

	rows_add(&rows, (struct aggregation_key){ { { .pid = 7 } }, 0 },
		 &(struct aggregation_value){ { 1000, 10 }, { 1, "a" } }, false);
	rows_add(&rows, (struct aggregation_key){ { { .pid = 7 } }, 1 },
		 &(struct aggregation_value){ { 1000, 10 }, { 1, "a" } }, false);
	assert_int_equal(rows_scale(rows, times, countof(times)), 0);
	rows_print(&report, &rows, (struct layout){}, true, 0);
	rows_merge_cpus(&rows);
	rows_print(&report, &rows, (struct layout){}, true, 0);
	HASHED_FREE(rows);

	AUTO_FREE char *text = capture_end(&capture);
	assert_contains(
		text, "7        a                1            4000           40  99.00% ~\n"
		      "7        a                0            1000           10  99.00%\n~ scaled");
	assert_contains(text,
			"7        a                all          5000           50  99.00% ~\n");
	assert_contains(text, "Total References: 5000 Total Misses: 50 Hit Rate: 99.00%\n");
}

TEST(counters_that_never_ran_give_no_total)
{
	/* The last CPU is offline. */
	const struct counter_times times[] = { { 100, 0 }, { 100, 100 }, { 100, 0 }, { 0, 0 } };
	struct row *rows = nullptr;
	struct capture capture;
	struct report report = { .out = capture_begin(&capture) };

	assert_int_equal(rows_scale(rows, times, countof(times)), 2);
	rows_print(&report, &rows, (struct layout){}, false, 0);
	rows_print(&report, &rows, (struct layout){}, true, 0);
	report.as_json = true;
	report.json.stream = report.out;
	rows_print(&report, &rows, (struct layout){}, false, 0);

	AUTO_FREE char *text = capture_end(&capture);
	assert_contains(text, "Total References: - Total Misses: - Hit Rate: -\nPID");
	assert_contains(text, "Total References: 0 Total Misses: 0 Hit Rate: -\n{");
	assert_contains(text, "\"references\":null,\"misses\":null");
}

RUN_TESTS(CASE(counters_that_never_ran_give_no_total), CASE(the_cache_is_named_by_the_cpu),
	  CASE(multiplexed_counts_are_scaled_by_their_cpus_times_and_marked))
