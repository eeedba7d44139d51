#include "testing.h"

#include <string.h>

#include "probe/map.h"

static void assert_too_large(struct image_map map, const char *expected_message)
{
	map.name = "counts";
	assert_int_equal(map_create(&map), -1);
	assert_non_null(strstr(error_message(), expected_message));
}

TEST(key_size_near_uint32_max_counts_toward_the_size_limit)
{
	assert_too_large((struct image_map){ .type = BPF_MAP_TYPE_HASH,
					     .key_size = UINT32_MAX,
					     .value_size = 8,
					     .max_entries = 1 },
			 "would take 4096 MiB");
}

TEST(error_reports_the_size_of_entries_above_the_limit)
{
	assert_too_large((struct image_map){ .type = BPF_MAP_TYPE_ARRAY,
					     .key_size = 4,
					     .value_size = 1U << 31,
					     .max_entries = 3 },
			 "would take 6144 MiB");
}

TEST(size_of_two_to_the_64_saturates)
{
	/* With the 64 bytes of overhead, an entry is 2^33 bytes. */
	assert_too_large((struct image_map){ .type = BPF_MAP_TYPE_HASH,
					     .key_size = UINT32_MAX - 31,
					     .value_size = UINT32_MAX - 31,
					     .max_entries = 1U << 31 },
			 "would take 17592186044415 MiB");
}

RUN_TESTS(CASE(key_size_near_uint32_max_counts_toward_the_size_limit),
	  CASE(error_reports_the_size_of_entries_above_the_limit),
	  CASE(size_of_two_to_the_64_saturates))
