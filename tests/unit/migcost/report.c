#include "testing.h"

#include <malloc.h>

#include "table.h"

TEST(the_report_of_256_cpus_is_short_and_small)
{
	struct costs costs = {};
	struct capture capture;
	struct report report = { .out = capture_begin(&capture) };
	size_t lines = 0, before = mallinfo2().uordblks;

	for (uint16_t from = 0; from < 256; from++) {
		for (uint16_t to = 0; to < 256; to++) {
			for (uint64_t ns = 1000; from != to && ns < 100000; ns *= 2) {
				uint64_t cost = from == 200 && to == 3 ? 1000 * ns : ns;

				costs_add(&costs,
					  &(struct aggregation_key){ from, to, KIND_WAKEUP,
								     (uint16_t)bin_of(cost) },
					  &(struct aggregation_value){ 1, cost, cost },
					  (from ^ to) >= 128 ? DISTANCE_OTHER_NODE
							     : DISTANCE_SAME_NODE,
					  false);
			}
		}
	}
	assert_true(mallinfo2().uordblks - before < 16 << 20);
	table_print(&report, &costs, 0);
	costs_release(&costs);

	AUTO_FREE char *text = capture_end(&capture);
	for (const char *at = text; (at = strchr(at, '\n')); at++)
		lines++;
	assert_in_range(lines, 10, 20);
	assert_contains(text, "any        other node wakeup    229376");
	assert_contains(text, "that cost most in total:\n200 -> 3   other node wakeup         7  "
			      "18.1 ms        -        -  64.0 ms");
}

RUN_TESTS(CASE(the_report_of_256_cpus_is_short_and_small))
