/* The entries of a map at one moment, with per-CPU values summed. */
#pragma once

#include "compile/image.h"

#include "shape.h"

struct snapshot {
	size_t key_size, value_size;
	ARRAY_OF(char) bytes; /* each key, then its value */
	ARRAY_OF(struct snapshot_entry {
		int64_t order;
		size_t offset;
	})
	entries;
};

/*
 * A queue or a stack is emptied by being read; its key is the position. With `clear`, any map is.
 */
[[nodiscard]] bool snapshot_take(struct snapshot *snapshot, const struct image_map *map,
				 int descriptor, const struct shape *value, bool clear);
void snapshot_release(struct snapshot *snapshot);

/* Smallest first, so that the largest is what a terminal shows last. */
void snapshot_sort_by_value(struct snapshot *snapshot, const struct shape *value);

static inline const char *snapshot_key(const struct snapshot *snapshot,
				       const struct snapshot_entry *entry)
{
	return snapshot->bytes.items + entry->offset;
}

static inline const char *snapshot_value(const struct snapshot *snapshot,
					 const struct snapshot_entry *entry)
{
	return snapshot_key(snapshot, entry) + snapshot->key_size;
}
