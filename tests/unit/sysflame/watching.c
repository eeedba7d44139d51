#include "testing.h"

#include "base/clock.h"

#include "archive.h"
#include "load.h"

#define TICK (10 * MILLISECOND)

TEST(load_goes_by_cpu_number_and_survives_counters_that_go_back)
{
	struct load *load = load_new(8, SECOND);

	load_add_reading(
		load, "cpu  9 9 9 9\ncpu0 0 0 50 0 0 0 0 0\ncpu5 0 0 0 0 0 0 0 0\ncpu99 1\nintr 5",
		TICK, 10 * SECOND);
	load_add_reading(
		load,
		"cpu0 0 0 40 100 0 0 0 0\ncpu3 0 0 900 0 0 0 0 0\ncpu5 10 0 10 20 0 5 15 0 7 7",
		TICK, 11 * SECOND);
	assert_int_equal(load_of_cpu(load, 0, 0).kernel_ns, 0);
	assert_false(load_of_cpu(load, 1, 0).is_online);
	assert_int_equal(load_of_cpu(load, 3, 0).kernel_ns, 0);
	assert_int_equal(load_of_cpu(load, 5, 0).kernel_ns, 30 * TICK);
	assert_int_equal(load_of_cpu(load, 5, 0).interrupt_ns, 20 * TICK);
	assert_int_equal(load_of_cpu(load, 5, 0).idle_ns, 20 * TICK);
	assert_int_equal(load_of_cpu(load, 5, 0).unaccounted_ns, 40 * TICK);
	load_free(load);
}

TEST(a_burst_counts_whole_and_then_leaves_the_window)
{
	struct load *load = load_new(1, SECOND);

	for (uint64_t quarter = 0; quarter < 12; quarter++) {
		AUTO_FREE char *text = format_string("cpu0 0 0 %d", quarter < 4    ? 0
								    : quarter == 4 ? 20
										   : 40);

		load_add_reading(load, text, TICK,
				 quarter * SECOND / 4 + quarter % 3 * MILLISECOND);
		assert_int_equal(load_of_cpu(load, 0, 0).kernel_ns / TICK,
				 quarter < 4 || quarter > 8     ? 0
				 : quarter == 4 || quarter == 8 ? 20
								: 40);
	}
	load_free(load);
}

static char *store(const char *directory, uint64_t second, bool is_first_in_series, size_t keep)
{
	struct capture_files files = { { { strdup("<svg/>\n"), 7 }, { strdup("a 1\n"), 4 } },
				       second * SECOND,
				       is_first_in_series };

	assert_true(archive_store(directory, &files));
	archive_trim(directory, keep, &files);

	char *path = must(strdup(files.parts[PART_SVG].path));
	capture_files_release(&files);
	return path;
}

TEST(the_first_capture_of_a_series_is_removed_last)
{
	SCRATCH_DIRECTORY(directory);
	AUTO_STRINGS strings paths = {};

	for (uint64_t i = 0; i < 6; i++)
		APPEND(paths, store(directory, 1000 + i, i == 0 || i == 2, 3));
	for (size_t i = 0; i < paths.count; i++)
		assert_int_equal(file_exists("%s", paths.items[i]), i == 0 || i == 2 || i == 5);
}

TEST(the_newest_captures_stay_after_the_clock_is_set_back)
{
	static const uint64_t seconds[] = { 9000, 9001, 9002, 1000, 500, 501, 502 };
	SCRATCH_DIRECTORY(directory);
	AUTO_STRINGS strings paths = {};

	for (size_t i = 0; i < countof(seconds); i++) {
		APPEND(paths, store(directory, seconds[i], true, 3));
		for (size_t j = 0; j <= i; j++)
			assert_int_equal(file_exists("%s", paths.items[j]), j + 3 > i);
	}
}

TEST(captures_marked_with_their_unix_time_are_removed_first_and_oldest_first)
{
	SCRATCH_DIRECTORY(directory);

	/* Local time was set back between the two, so the names are in the opposite order. */
	put_file("<svg/>\n<!-- sysflame 20261025_025900 1792889940000000000 1 7 0 0 0 -->\n",
		 "%s/20261025_025900.svg", directory);
	put_file("<svg/>\n<!-- sysflame 20261025_020100 1792890060000000000 1 7 0 0 0 -->\n",
		 "%s/20261025_020100.svg", directory);

	AUTO_FREE char *first = store(directory, 1000, true, 2);
	assert_false(file_exists("%s/20261025_025900.svg", directory));
	assert_true(file_exists("%s/20261025_020100.svg", directory));
	free(store(directory, 1001, true, 2));
	assert_false(file_exists("%s/20261025_020100.svg", directory));
	assert_true(file_exists("%s", first));
}

TEST(no_file_is_overwritten_and_none_removed_that_is_not_as_it_was_written)
{
	SCRATCH_DIRECTORY(directory);
	AUTO_FREE char *first = store(directory, 1000, true, 9);
	AUTO_FREE char *same_second = store(directory, 1000, true, 9);
	AUTO_FREE char *content = file_read(first, 4096, nullptr);
	AUTO_FREE char *edited = format_string("<!-- note -->%s", content);

	assert_string_not_equal(first, same_second);
	put_file(content, "%s/19990101_000000.svg", directory);
	put_file(edited, "%s", first);
	put_file("my own notes\n", "%.*s.folded", (int)strlen(same_second) - 4, same_second);
	free(store(directory, 2000, true, 1));
	assert_true(file_exists("%s/19990101_000000.svg", directory));
	assert_true(file_exists("%s", first));
	assert_false(file_exists("%s", same_second));
	assert_true(file_exists("%.*s.folded", (int)strlen(same_second) - 4, same_second));
}

RUN_TESTS(CASE(load_goes_by_cpu_number_and_survives_counters_that_go_back),
	  CASE(a_burst_counts_whole_and_then_leaves_the_window),
	  CASE(the_first_capture_of_a_series_is_removed_last),
	  CASE(the_newest_captures_stay_after_the_clock_is_set_back),
	  CASE(captures_marked_with_their_unix_time_are_removed_first_and_oldest_first),
	  CASE(no_file_is_overwritten_and_none_removed_that_is_not_as_it_was_written))
