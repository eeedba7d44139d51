#include "testing.h"

#include "overflows.h"

constexpr uint64_t PERIOD = 5000000;

TEST(skipped_overflows_are_counted_exactly_despite_latency_and_clock_drift)
{
	uint64_t seed = 3;

	for (int drift_ppm = -500; drift_ppm <= 500; drift_ppm += 250) {
		uint64_t real_period = PERIOD / 1000000 * (uint64_t)(1000000 + drift_ppm);
		struct overflows overflows = { PERIOD };
		uint64_t index = 0;

		for (int round = 0; round < 100000; round++) {
			uint64_t run_count = 1 + random_below(&seed, 2);
			uint64_t expected = round % 50 ? 0 : random_below(&seed, 40);
			uint64_t latency =
				random_below(&seed, round % 7 ? PERIOD / 100 : PERIOD * 3 / 4);

			index += run_count + expected;
			assert_int_equal(overflows_add_sample(&overflows,
							      index * real_period + latency,
							      run_count),
					 expected);
		}
	}
}

TEST(a_reading_counts_each_overflow_once_and_none_that_may_be_pending)
{
	struct overflows overflows = { PERIOD };

	assert_int_equal(overflows_add_reading(&overflows, PERIOD + 1), 0);
	assert_int_equal(overflows_add_sample(&overflows, PERIOD + 2, 1), 0);
	assert_int_equal(overflows_add_reading(&overflows, 10 * PERIOD + 3), 8);
	assert_int_equal(overflows_add_sample(&overflows, 12 * PERIOD + 2, 1), 2);
	assert_int_equal(overflows_add_reading(&overflows, 11 * PERIOD), 0);
}

TEST(a_sample_without_a_count_is_no_gap)
{
	struct overflows overflows = { PERIOD };

	assert_int_equal(overflows_add_sample(&overflows, PERIOD, 1), 0);
	assert_int_equal(overflows_add_sample(&overflows, 0, 1), 0);
	assert_int_equal(overflows_add_sample(&overflows, 3 * PERIOD, 1), 0);
}

RUN_TESTS(CASE(skipped_overflows_are_counted_exactly_despite_latency_and_clock_drift),
	  CASE(a_reading_counts_each_overflow_once_and_none_that_may_be_pending),
	  CASE(a_sample_without_a_count_is_no_gap))
