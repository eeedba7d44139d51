/* uthash, for structs that have a `key` member and a `UT_hash_handle hh`. */
#pragma once

#include <assert.h>

/* The static analyzer would spend most of its time on paths through the hash functions. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "base/memory.h"

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_fatal(message) must(nullptr)
#include <uthash.h>

#define HASHED_FIND(table, wanted)                                          \
	({                                                                  \
		typeof(*(table)) *found_;                                   \
		HASH_FIND(hh, table, wanted, sizeof((table)->key), found_); \
		found_;                                                     \
	})

/* Yields the entry for the key, which starts as zeroes if there was none. */
#define HASHED_ENSURE(table, wanted)                                           \
	({                                                                     \
		typeof(table) entry_ = HASHED_FIND(table, wanted);             \
		if (!entry_) {                                                 \
			entry_ = allocate_zeroed(1, sizeof(*entry_));          \
			memcpy(&entry_->key, wanted, sizeof(entry_->key));     \
			HASH_ADD(hh, table, key, sizeof(entry_->key), entry_); \
		}                                                              \
		entry_;                                                        \
	})

/* In the order of adding. The body may remove the entry. */
#define FOR_EACH_HASHED(entry, table)                         \
	for (typeof(*(table)) *entry = table, *after_##entry; \
	     entry && (after_##entry = entry->hh.next, true); entry = after_##entry)

/* The assertion shows the static analyzer that a removed first entry is no longer the table. */
#define HASHED_UNLINK(table, entry)                                           \
	do {                                                                  \
		assert((table) && ((entry) == (table)) == !(entry)->hh.prev); \
		HASH_DEL(table, entry);                                       \
	} while (0)

#define HASHED_REMOVE(table, entry)          \
	do {                                 \
		HASHED_UNLINK(table, entry); \
		free(entry);                 \
	} while (0)

#define HASHED_FREE(table)                                     \
	do {                                                   \
		typeof(table) entry_ = table;                  \
		HASH_CLEAR(hh, table);                         \
		while (entry_) {                               \
			typeof(table) next_ = entry_->hh.next; \
			free(entry_);                          \
			entry_ = next_;                        \
		}                                              \
	} while (0)
