#include "testing.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "base/text.h"
#include "system/cpus.h"

TEST(integers_are_strict)
{
	static const char *const bad[] = { "",   "-1",   "+1",  " 1", "1 ",
					   "1x", "0x10", "1.0", "11", "99999999999999999999" };
	uint64_t value;

	assert_true(parse_integer("010", 1, 10, &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < countof(bad); i++)
		assert_false(parse_integer(bad[i], 1, 10, &value));
}

TEST(int64_accepts_signed_and_unsigned_ranges_and_rejects_overflow)
{
	static const struct {
		const char *text;
		int64_t expected;
	} valid[] = { { "010", 10 },
		      { "-0x10", -16 },
		      { "-9223372036854775808", INT64_MIN },
		      { "0xffffffffffffffff", -1 } };
	static const char *const invalid[] = { "",
					       "-",
					       "--1",
					       "+1",
					       " 1",
					       "0x",
					       "1k",
					       "18446744073709551616",
					       "-9223372036854775809",
					       "-18446744073709551615" };
	int64_t value;

	for (size_t i = 0; i < countof(valid); i++) {
		assert_true(parse_int64(valid[i].text, &value));
		assert_int_equal(value, valid[i].expected);
	}
	for (size_t i = 0; i < countof(invalid); i++)
		assert_false(parse_int64(invalid[i], &value));
}

TEST(extending_an_array_past_size_max_exits)
{
	static ARRAY_OF(char) bytes;
	int status;

	/* Or the child's exit() would print the buffered test output again. */
	fflush(stdout);

	pid_t child = fork();
	if (child == 0) {
		EXTEND(bytes, 2);
		EXTEND(bytes, SIZE_MAX);
		_exit(EXIT_SUCCESS);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, W_EXITCODE(EXIT_FAILURE, 0));
}

TEST(durations_take_units_and_fractions)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} good[] = { { "1", SECOND },         { ".5", 500 * MILLISECOND },
		     { "0.1us", 100 },        { "250ms", 250 * MILLISECOND },
		     { "1.5m", 90 * SECOND }, { "2h", 7200 * SECOND },
		     { "0.000000001", 1 } };
	static const char *const bad[] = { "",    ".",   "s",     "-1", "1e3", "inf",
					   "nan", "1 s", "1.2.3", "1d", "0x1", "9999999999h" };
	uint64_t ns;

	for (size_t i = 0; i < countof(good); i++) {
		assert_true(parse_duration(good[i].text, &ns));
		assert_int_equal(ns, good[i].ns);
	}
	for (size_t i = 0; i < countof(bad); i++)
		assert_false(parse_duration(bad[i], &ns));
}

TEST(any_cpu_set_survives_printing_and_parsing)
{
	static const char *const bad[] = { "", ",", "1,", "1-", "-1", "3-1", "1-2-3", "8192", "a" };
	uint64_t seed = 1;
	struct cpus parsed;

	for (int round = 0; round < 500; round++) {
		struct cpus cpus = {};
		uint64_t range = round % 2 ? 70 : CPUS_LIMIT;

		for (uint64_t left = 1 + random_below(&seed, 90); left; left--)
			cpus_add(&cpus, (int)random_below(&seed, range));

		AUTO_FREE char *text = cpus_format(&cpus);
		assert_true(cpus_parse(text, &parsed));
		assert_memory_equal(&parsed, &cpus, sizeof(cpus));
	}
	for (size_t i = 0; i < countof(bad); i++)
		assert_false(cpus_parse(bad[i], &parsed));
}

TEST(printable_text_keeps_utf8_and_drops_controls)
{
	char text[] = "é€😀\t\033[1m\xc2\x9b\xe2\x82 \xc0\xaf\xed\xa0\x80";

	text_make_printable(text, "\t");
	assert_string_equal(text, "é€😀\t?[1m???? ?????");
}

TEST(suggestions_are_the_nearest)
{
	char *names[] = { "vfs_read", "vfs_readv", "vfs_write", "vfs_reed" };
	strings candidates = { names, countof(names) };
	AUTO_FREE char *near = suggest("vfs_red", &candidates);
	AUTO_FREE char *far = suggest("schedule", &candidates);

	assert_string_equal(near, "; did you mean vfs_read or vfs_reed?");
	assert_string_equal(far, "");
}

RUN_TESTS(CASE(integers_are_strict),
	  CASE(int64_accepts_signed_and_unsigned_ranges_and_rejects_overflow),
	  CASE(extending_an_array_past_size_max_exits), CASE(durations_take_units_and_fractions),
	  CASE(any_cpu_set_survives_printing_and_parsing),
	  CASE(printable_text_keeps_utf8_and_drops_controls), CASE(suggestions_are_the_nearest))
