/*
 * The compile cache. What it holds is loaded into the kernel as root, so it trusts only what the
 * caller alone could have written. Any fault is a miss: it costs time, never the run.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/strings.h"

constexpr uint64_t CACHE_SIZE_LIMIT = UINT64_C(512) << 20;
constexpr int CACHE_ITEM_LIMIT = 1000;

struct cache;

struct cache_key {
	char hex[33];
};

struct cache_key cache_key_of(const void *material, size_t size);

/* HOTPROBE_CACHE_DIR; else /var/cache/hotprobe for root, and XDG's directory for others. */
[[nodiscard]] char *cache_default_path(void);
/* Creates the directory if need be. NULL if it cannot be used, which the rest accept. */
[[nodiscard]] struct cache *cache_open(const char *path);
void cache_close(struct cache *cache);

/*
 * The payload, if the entry is whole and each file that it was made from is unchanged.
 * Those are appended to `sources`, unless it is NULL.
 */
[[nodiscard]] void *cache_load(const struct cache *cache, struct cache_key key, size_t *size,
			       strings *sources);

/*
 * `sources` are the files that were read to make the payload, from `started_unix_ns` on. If one has
 * changed since then nothing is stored, because the payload may have either version.
 */
void cache_store(const struct cache *cache, struct cache_key key, const void *payload, size_t size,
		 const strings *sources, uint64_t started_unix_ns);

/* Where to keep something that another program reads by path. Its name is KEY.SUFFIX. */
char *cache_path(const struct cache *cache, struct cache_key key, const char *suffix);

/* Waits for any other run that holds the lock. Closing the descriptor releases it. */
[[nodiscard]] int cache_lock(const struct cache *cache);

struct cache_usage {
	size_t items;
	uint64_t bytes;
};

/* Removes the least recently used items until the rest are within the limits, and counts those. */
struct cache_usage cache_trim(const struct cache *cache, size_t item_limit, uint64_t size_limit);
