#include "testing.h"

#include "base/ordered_merge.h"

struct test_record {
	uint64_t time_ns, sequence;
	uint8_t payload[21];
};

struct received {
	uint64_t time_ns, sequence, count;
};

static size_t get_record_size(uint64_t sequence)
{
	return offsetof(struct test_record, payload) + sequence % 22;
}

static void add_record(struct ordered_merge *merge, uint64_t time_ns, uint64_t sequence)
{
	struct test_record record = { time_ns, sequence };

	memset(record.payload, (uint8_t)sequence, sizeof(record.payload));
	ordered_merge_add(merge, time_ns, &record, get_record_size(sequence));
}

static void check_record(const void *data, size_t size, void *context)
{
	const struct test_record *record = data;
	struct received *last = context;

	assert_int_equal((uintptr_t)data % 8, 0);
	assert_int_equal(size, get_record_size(record->sequence));
	for (size_t i = 0; i < size - offsetof(struct test_record, payload); i++)
		assert_int_equal(record->payload[i], (uint8_t)record->sequence);
	assert_true(record->time_ns > last->time_ns ||
		    (record->time_ns == last->time_ns && record->sequence > last->sequence));
	*last = (struct received){ record->time_ns, record->sequence, last->count + 1 };
}

TEST(later_records_stay_unless_they_exceed_the_keep_count)
{
	static const uint64_t times[] = { 20, 10, 40, 30, 35, 50 };
	struct ordered_merge merge = {};
	struct received last = {};

	for (size_t i = 0; i < countof(times); i++)
		add_record(&merge, times[i], i);
	ordered_merge_drain(&merge, 30, SIZE_MAX, check_record, &last);
	assert_int_equal(last.count, 3);
	ordered_merge_drain(&merge, 0, 1, check_record, &last);
	assert_int_equal(last.time_ns, 40);
	ordered_merge_drain(&merge, 0, 0, check_record, &last);
	assert_int_equal(last.count, countof(times));
	ordered_merge_release(&merge);
}

TEST(runs_from_several_cpus_come_out_sorted_stable_and_intact)
{
	uint64_t seed = 1, sequence = 0;
	struct ordered_merge merge = {};
	struct received last = {};

	for (uint64_t start_ns = 1; start_ns < 200000; start_ns += 1000) {
		for (uint64_t run = random_below(&seed, 20); run > 0; run--) {
			uint64_t step_limit = 2 + random_below(&seed, 300);

			for (uint64_t ns = start_ns; ns < start_ns + 1200;
			     ns += random_below(&seed, step_limit))
				add_record(&merge, ns, ++sequence);
		}
		ordered_merge_drain(&merge, start_ns + 999, SIZE_MAX, check_record, &last);
	}
	ordered_merge_drain(&merge, UINT64_MAX, SIZE_MAX, check_record, &last);
	assert_int_equal(last.count, sequence);
	ordered_merge_release(&merge);
}

RUN_TESTS(CASE(later_records_stay_unless_they_exceed_the_keep_count),
	  CASE(runs_from_several_cpus_come_out_sorted_stable_and_intact))
