/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Ours is the one that the headers under test use. */
#undef fail

#include "base/file.h"
#include "base/memory.h"

#define TEST(name) static void name(void **unused)
#define RUN_TESTS(...)                                                  \
	int main(void)                                                  \
	{                                                               \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };      \
		return cmocka_run_group_tests(tests, nullptr, nullptr); \
	}
#define CASE cmocka_unit_test

#define assert_contains(text, part)                                        \
	do {                                                               \
		if (!strstr(text, part))                                   \
			assert_string_equal(text, "something with " part); \
	} while (0)
#define assert_fails_with(call, part)                   \
	do {                                            \
		assert_false(call);                     \
		assert_contains(error_message(), part); \
	} while (0)

/* splitmix64. Each test seeds its own, so a failure repeats. */
static inline uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return random_next(state) % limit;
}

/* Collects what is written to `stream`. */
struct capture {
	FILE *stream;
	char *text;
	size_t size;
};

static inline FILE *capture_begin(struct capture *capture)
{
	return capture->stream = must(open_memstream(&capture->text, &capture->size));
}

static inline char *capture_end(struct capture *capture)
{
	fclose(capture->stream);
	return capture->text;
}

static inline void remove_directory(char **path)
{
	assert_true(file_remove_tree(*path));
	free(*path);
}

/* A new directory, which goes at the end of the scope. */
#define SCRATCH_DIRECTORY(name)                         \
	[[gnu::cleanup(remove_directory)]] char *name = \
		mkdtemp(must(strdup("/tmp/hotprobe-test.XXXXXX")))

/* Makes the directories on the way, too. */
PRINTF_LIKE(2) static inline void put_file(const char *content, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	AUTO_FREE char *path = format_string_from(path_format, arguments);
	va_end(arguments);

	AUTO_FREE char *directory = must(strndup(path, (size_t)(strrchr(path, '/') - path)));
	assert_true(file_make_directories(directory, 0700) &&
		    file_replace(path, content, strlen(content), 0600));
}
