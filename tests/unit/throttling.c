#include "testing.h"

#include "base/clock.h"
#include "system/throttling.h"

constexpr uint64_t RATE_LIMIT = 100000;

static void add_record(struct throttling *throttling, uint32_t type, uint64_t first_field,
		       uint64_t second_field)
{
	struct {
		struct perf_event_header header;
		uint64_t fields[3];
	} record = { { type, 0, sizeof(record) }, { first_field, second_field } };

	throttling_add_record(&record.header, throttling);
}

TEST(a_slow_timer_on_a_cpu_without_ticks_is_restarted_and_loses_nothing)
{
	uint64_t loss_count = 0;
	struct throttling throttling = { 49, &loss_count, RATE_LIMIT };

	add_record(&throttling, PERF_RECORD_THROTTLE, 8 * SECOND, 0);
	assert_int_equal(throttling.start_ns, 8 * SECOND);
	assert_true(throttling_should_restart(&throttling, 400, 8 * SECOND));
	add_record(&throttling, PERF_RECORD_UNTHROTTLE, 9 * SECOND, 0);
	assert_int_equal(loss_count, 0);
}

TEST(a_span_that_a_tick_ends_is_a_loss_only_if_it_lasted_a_period)
{
	uint64_t loss_count = 0;
	struct throttling throttling = { 100, &loss_count, RATE_LIMIT };

	add_record(&throttling, PERF_RECORD_THROTTLE, SECOND, 0);
	add_record(&throttling, PERF_RECORD_UNTHROTTLE, SECOND + 9 * MILLISECOND, 0);
	assert_int_equal(throttling.start_ns, 0);
	assert_int_equal(loss_count, 0);
	add_record(&throttling, PERF_RECORD_THROTTLE, 2 * SECOND, 0);
	add_record(&throttling, PERF_RECORD_UNTHROTTLE, 2 * SECOND + 10 * MILLISECOND, 0);
	assert_int_equal(loss_count, 1);
}

TEST(a_timer_at_the_limit_stays_throttled_and_each_span_counts_once)
{
	uint64_t loss_count = 0;
	struct throttling throttling = { RATE_LIMIT, &loss_count, RATE_LIMIT };

	add_record(&throttling, PERF_RECORD_THROTTLE, SECOND, 0);
	assert_false(throttling_should_restart(&throttling, 400, SECOND));
	add_record(&throttling, PERF_RECORD_UNTHROTTLE, 2 * SECOND, 0);
	assert_int_equal(loss_count, 1);
	add_record(&throttling, PERF_RECORD_LOST, 77, 20);
	assert_int_equal(loss_count, 11);
}

TEST(an_event_without_a_fixed_frequency_is_restarted_only_while_its_rate_is_low)
{
	uint64_t loss_count = 0;
	struct throttling throttling = { 0, &loss_count, RATE_LIMIT };

	add_record(&throttling, PERF_RECORD_THROTTLE, 8 * SECOND, 0);
	assert_true(throttling_should_restart(&throttling, 400, 8 * SECOND));
	add_record(&throttling, PERF_RECORD_UNTHROTTLE, 8 * SECOND + 1, 0);
	add_record(&throttling, PERF_RECORD_THROTTLE, 8 * SECOND + 5 * MILLISECOND, 0);
	assert_false(throttling_should_restart(&throttling, 800, 8 * SECOND + 5 * MILLISECOND));
	/* Its counter stops while it is throttled, so nothing else shows what a span has cost. */
	assert_int_equal(loss_count, 2);
}

RUN_TESTS(CASE(a_slow_timer_on_a_cpu_without_ticks_is_restarted_and_loses_nothing),
	  CASE(a_span_that_a_tick_ends_is_a_loss_only_if_it_lasted_a_period),
	  CASE(a_timer_at_the_limit_stays_throttled_and_each_span_counts_once),
	  CASE(an_event_without_a_fixed_frequency_is_restarted_only_while_its_rate_is_low))
