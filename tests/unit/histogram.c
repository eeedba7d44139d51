#include "testing.h"

#include "base/clock.h"
#include "cpudist.h"
#include "report/histogram.h"
#include "report/metrics.h"

static uint64_t random_duration(uint64_t *seed)
{
	return random_next(seed) >> (64 - BIN_RANGE_BITS + random_below(seed, BIN_RANGE_BITS));
}

static void add(struct histogram *histogram, uint64_t ns)
{
	histogram_add_cell(histogram,
			   (struct histogram_cell){ histogram_bin_low_ns(bin_of(ns)), 1 });
	histogram_add_sums(histogram, ns, ns);
}

static int ascending(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

TEST(each_duration_lies_within_its_bin)
{
	uint64_t seed = 2;

	for (int i = 0; i < 200000; i++) {
		uint64_t ns = random_duration(&seed);

		assert_in_range(ns, histogram_bin_low_ns(bin_of(ns)),
				histogram_bin_low_ns(bin_of(ns) + 1) - 1);
	}
	assert_int_equal(bin_of(UINT64_MAX), BIN_COUNT - 1);
}

TEST(percentiles_are_within_their_bound_however_the_parts_are_merged)
{
	uint64_t seed = 3, values[400];

	for (int round = 0; round < 300; round++) {
		struct histogram whole = {}, part = {};
		size_t count = 1 + random_below(&seed, countof(values));

		for (size_t i = 0; i < count; i++)
			add(random_below(&seed, 2) ? &whole : &part,
			    values[i] = random_duration(&seed));
		histogram_merge(&whole, &part);
		qsort(values, count, sizeof(*values), ascending);
		assert_int_equal(whole.count, count);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t truth = values[howmany(count * percent, 100) - 1];

			assert_in_range(histogram_percentile(&whole, percent), truth - truth / 31,
					truth + truth / 31);
		}
		histogram_release(&whole);
		histogram_release(&part);
	}
	assert_true(histogram_percentile(&(struct histogram){}, 50) == UNKNOWN);
}

TEST(no_slot_spans_the_edge_of_a_bucket)
{
	uint64_t edge = MICROSECOND;

	for (uint32_t decade = 1; decade < DECADE_COUNT; decade++, edge *= 10) {
		assert_int_equal(bucket_of(edge - 1, 0), decade - 1);
		assert_int_equal(bucket_of(edge, 0), decade);
		assert_true(slot_of(edge - 1, 0) < slot_of(edge, 0));
	}
	for (uint32_t power = 1; power < 40; power++) {
		edge = MICROSECOND << power;
		assert_int_equal(bucket_of(edge - 1, MICROSECOND), power - 1);
		assert_int_equal(bucket_of(edge, MICROSECOND), power);
		assert_true(slot_of(edge - 1, MICROSECOND) < slot_of(edge, MICROSECOND));
	}
	assert_true(slot_of(INT64_MAX, MICROSECOND) < SLOT_COUNT);
}

TEST(the_log2_table_has_bccs_columns)
{
	struct capture capture;

	histogram_print_log2(capture_begin(&capture), "usecs", (uint64_t[]){ 1, 0, 4, 0 }, 4);

	AUTO_FREE char *text = capture_end(&capture);
	assert_string_equal(
		text,
		"     usecs               : count     distribution\n"
		"         0 -> 1          : 1        |**********                              |\n"
		"         2 -> 3          : 0        |                                        |\n"
		"         4 -> 7          : 4        |****************************************|\n");
}

TEST(metrics_are_cumulative_in_seconds_with_labels_as_text)
{
	struct histogram histogram = {};
	struct capture capture;

	add(&histogram, 1000);
	add(&histogram, 1100);
	add(&histogram, 100 * SECOND);
	metrics_histogram(capture_begin(&capture), "x", LABELS("a", "q\"\\\n"), &histogram, 1);
	histogram_release(&histogram);

	AUTO_FREE char *text = capture_end(&capture);
	assert_contains(text, "hotprobe_x_bucket{a=\"q\\\"\\\\?\",le=\"0.000001024\"} 1\n");
	assert_contains(text, "le=\"34.359738368\"} 2\n");
	assert_contains(text, "le=\"+Inf\"} 3\n");
	assert_contains(text, "\"} 100.000002100\n");
}

RUN_TESTS(CASE(each_duration_lies_within_its_bin),
	  CASE(percentiles_are_within_their_bound_however_the_parts_are_merged),
	  CASE(no_slot_spans_the_edge_of_a_bucket), CASE(the_log2_table_has_bccs_columns),
	  CASE(metrics_are_cumulative_in_seconds_with_labels_as_text))
