#include "compile/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "compile/codec.h"

constexpr size_t ENTRY_SIZE_LIMIT = 64 << 20;
constexpr size_t KEY_LENGTH = sizeof(((struct cache_key *)0)->hex) - 1;

struct cache {
	char *path;
	int directory;
};

struct cache_key cache_key_of(const void *material, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(material, size);
	struct cache_key key;

	snprintf(key.hex, sizeof(key.hex), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	return key;
}

char *cache_default_path(void)
{
	const char *chosen = getenv("HOTPROBE_CACHE_DIR");
	const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (chosen && *chosen)
		return must(strdup(chosen));
	/* Under sudo, HOME can still be the user's. */
	if (geteuid() == 0 || (!(xdg && *xdg == '/') && !home))
		return must(strdup("/var/cache/hotprobe"));
	return xdg && *xdg == '/' ? format_string("%s/hotprobe", xdg)
				  : format_string("%s/.cache/hotprobe", home);
}

struct cache *cache_open(const char *path)
{
	struct cache *cache = NEW(struct cache);

	cache->directory = -1;
	if (file_make_directories(path, S_IRWXU) && (cache->path = realpath(path, nullptr)))
		cache->directory = open(cache->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cache->directory < 0)
		error_set_errno("cannot use the cache %s", path);
	else if (!file_is_ours_alone(cache->directory, S_IFDIR))
		error_set("cannot trust the cache %s: another user can write to it", path);
	else
		return cache;
	cache_close(cache);
	return nullptr;
}

void cache_close(struct cache *cache)
{
	if (!cache)
		return;
	close_indirect(&cache->directory);
	free(cache->path);
	free(cache);
}

char *cache_path(const struct cache *cache, struct cache_key key, const char *suffix)
{
	return format_string("%s/%s.%s", cache->path, key.hex, suffix);
}

static uint64_t ns_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* The change time is the one that no program can set back. */
static uint64_t version_of(const struct stat *status)
{
	uint64_t facts[] = { status->st_ino, (uint64_t)status->st_size, ns_of(status->st_mtim),
			     ns_of(status->st_ctim) };

	return XXH3_64bits(facts, sizeof(facts));
}

static bool sources_are_unchanged(struct decoder *decoder, strings *sources)
{
	for (uint64_t left = decode_number(decoder); left; left--) {
		const char *path = decode_string(decoder);
		struct stat status;

		if (stat(path, &status) != 0 || version_of(&status) != decode_number(decoder)) {
			log_verbose("cache: %s has changed", path);
			return false;
		}
		if (sources)
			strings_add(sources, "%s", path);
	}
	return true;
}

/* The key is part of it, so that an entry under another's name is a miss. */
static uint64_t checksum_of(struct cache_key key, const void *bytes, size_t size)
{
	return XXH3_64bits_withSeed(bytes, size, XXH3_64bits(key.hex, KEY_LENGTH));
}

void *cache_load(const struct cache *cache, struct cache_key key, size_t *size, strings *sources)
{
	if (!cache)
		return nullptr;

	AUTO_FREE char *name = format_string("%s.entry", key.hex);
	AUTO_CLOSE int descriptor =
		openat(cache->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (descriptor < 0 || !file_is_ours_alone(descriptor, S_IFREG))
		return nullptr;

	struct decoder decoder = {};
	char *entry = file_read_descriptor(descriptor, ENTRY_SIZE_LIMIT, &decoder.left);
	if (!entry)
		return nullptr;
	decoder.next = entry;

	uint64_t checksum = decode_number(&decoder);
	if (checksum == checksum_of(key, decoder.next, decoder.left) &&
	    sources_are_unchanged(&decoder, sources)) {
		const void *payload = decode_bytes(&decoder, size);

		if (!decoder.failed)
			return memmove(entry, payload, *size);
	}
	free(entry);
	return nullptr;
}

[[nodiscard]] static bool encode_sources(FILE *stream, const strings *sources,
					 uint64_t started_unix_ns)
{
	encode_number(stream, sources->count);
	FOR_EACH (path, *sources) {
		struct stat status;

		if (stat(*path, &status) != 0)
			return fail_errno("%s", *path);
		/* A time in the future comes from a clock that is wrong, not from an edit. */
		if (ns_of(status.st_ctim) >= started_unix_ns &&
		    ns_of(status.st_ctim) <= clock_ns(CLOCK_REALTIME))
			return fail("%s changed during the compile", *path);
		encode_string(stream, *path);
		encode_number(stream, version_of(&status));
	}
	return true;
}

void cache_store(const struct cache *cache, struct cache_key key, const void *payload, size_t size,
		 const strings *sources, uint64_t started_unix_ns)
{
	if (!cache)
		return;

	AUTO_FREE char *path = cache_path(cache, key, "entry");
	AUTO_FREE char *entry = nullptr;
	size_t entry_size;
	uint64_t checksum = 0;
	FILE *stream = must(open_memstream(&entry, &entry_size));

	encode_number(stream, checksum);
	bool stable = encode_sources(stream, sources, started_unix_ns);
	encode_bytes(stream, payload, size);
	fclose(stream);
	checksum = checksum_of(key, entry + sizeof(checksum), entry_size - sizeof(checksum));
	memcpy(entry, &checksum, sizeof(checksum));

	if (!stable || !file_replace(path, entry, entry_size, S_IRUSR | S_IWUSR))
		log_verbose("cache: not stored: %s", error_message());
	cache_trim(cache, CACHE_ITEM_LIMIT, CACHE_SIZE_LIMIT);
}

int cache_lock(const struct cache *cache)
{
	int lock = openat(cache->directory, ".", O_RDONLY | O_CLOEXEC);

	flock(lock, LOCK_EX);
	return lock;
}

struct item {
	char *path;
	uint64_t used_ns, bytes;
};

static int most_recent_first(const void *left, const void *right)
{
	return COMPARE(((const struct item *)right)->used_ns, ((const struct item *)left)->used_ns);
}

/* The directory may be shared with files that are not ours. */
static bool is_item_name(const char *name)
{
	const char *suffix = name + strspn(name, "0123456789abcdef");
	const char *tail = text_after(suffix, ".entry") ?: text_after(suffix, ".kheaders");

	/* What is still being written ends in a dot and six letters. */
	return suffix == name + KEY_LENGTH && tail &&
	       (!*tail || (*tail == '.' && strlen(tail) == 7));
}

struct cache_usage cache_trim(const struct cache *cache, size_t item_limit, uint64_t size_limit)
{
	/* Walking an unpacked header tree would take longer than a compile. */
	static const uint64_t tree_bytes = 64 << 20;
	AUTO_FREE_ARRAY ARRAY_OF(struct item) items = {};
	struct cache_usage kept = {};
	DIR *directory = opendir(cache->path);
	struct stat status;

	if (!directory)
		return kept;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (!is_item_name(entry->d_name) ||
		    fstatat(cache->directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		APPEND(items, (struct item){
				      .path = format_string("%s/%s", cache->path, entry->d_name),
				      .used_ns = MAX(ns_of(status.st_atim), ns_of(status.st_mtim)),
				      .bytes = S_ISDIR(status.st_mode) ? tree_bytes
								       : (uint64_t)status.st_size,
			      });
	}
	closedir(directory);

	SORT(items, most_recent_first);
	FOR_EACH (item, items) {
		bool fits = kept.items < item_limit && kept.bytes + item->bytes <= size_limit;

		if (fits || !file_remove_tree(item->path)) {
			kept.items++;
			kept.bytes += item->bytes;
		}
		free(item->path);
	}
	return kept;
}
