#include "testing.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "compile/cache.h"

static bool hits(const struct cache *cache, struct cache_key key)
{
	size_t size;
	AUTO_FREE char *payload = cache_load(cache, key, &size, nullptr);

	return payload && size == 7 && memcmp(payload, "payload", 7) == 0;
}

TEST(every_flipped_bit_and_every_truncation_is_a_miss)
{
	SCRATCH_DIRECTORY(directory);
	struct cache *cache = cache_open(directory);
	struct cache_key key = cache_key_of("k", 1);
	AUTO_FREE char *path = cache_path(cache, key, "entry");
	size_t size;

	cache_store(cache, key, "payload", 7, &(strings){ (char *[]){ "/dev/null" }, 1 },
		    UINT64_MAX);
	assert_true(hits(cache, key));

	AUTO_FREE char *entry = file_read(path, 4096, &size);
	for (size_t bit = 0; bit < 8 * size; bit++) {
		entry[bit / 8] ^= (char)(1 << bit % 8);
		assert_true(file_replace(path, entry, size, 0600));
		assert_false(hits(cache, key));
		entry[bit / 8] ^= (char)(1 << bit % 8);
		assert_true(file_replace(path, entry, bit / 8, 0600));
		assert_false(hits(cache, key));
	}

	AUTO_FREE char *anothers = cache_path(cache, cache_key_of("other", 5), "entry");
	assert_true(file_replace(anothers, entry, size, 0600));
	assert_false(hits(cache, cache_key_of("other", 5)));
	cache_close(cache);
}

TEST(a_source_that_changes_is_a_miss_and_one_that_is_changing_is_not_stored)
{
	SCRATCH_DIRECTORY(directory);
	struct cache *cache = cache_open(directory);
	struct cache_key key = cache_key_of("k", 1);
	AUTO_FREE char *header = format_string("%s/header.h", directory);
	strings sources = { &header, 1 };

	put_file("one", "%s", header);
	cache_store(cache, key, "payload", 7, &sources, 0);
	assert_false(hits(cache, key));
	cache_store(cache, key, "payload", 7, &sources, UINT64_MAX);
	assert_true(hits(cache, key));
	put_file("two", "%s", header);
	assert_false(hits(cache, key));
	cache_close(cache);
}

TEST(trimming_keeps_the_newest_and_touches_no_other_file)
{
	SCRATCH_DIRECTORY(directory);
	struct cache *cache = cache_open(directory);

	put_file("mine", "%s/notes.entry", directory);
	for (int i = 0; i < 5; i++) {
		AUTO_FREE char *path = cache_path(cache, cache_key_of(&i, sizeof(i)), "entry");

		cache_store(cache, cache_key_of(&i, sizeof(i)), "payload", 7, &(strings){}, 0);
		utimensat(AT_FDCWD, path, (struct timespec[]){ { i }, { i } }, 0);
	}
	assert_int_equal(cache_trim(cache, 2, UINT64_MAX).items, 2);
	for (int i = 0; i < 5; i++)
		assert_int_equal(hits(cache, cache_key_of(&i, sizeof(i))), i >= 3);
	assert_int_equal(cache_trim(cache, 2, 1).items, 0);
	assert_true(file_exists("%s/notes.entry", directory));
	cache_close(cache);
}

RUN_TESTS(CASE(every_flipped_bit_and_every_truncation_is_a_miss),
	  CASE(a_source_that_changes_is_a_miss_and_one_that_is_changing_is_not_stored),
	  CASE(trimming_keeps_the_newest_and_touches_no_other_file))
