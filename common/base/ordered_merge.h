/*
 * Puts records from several CPUs in time order. Records with equal times keep the order in which
 * they were added. It is fastest on input that is nearly sorted, or that is a few sorted runs.
 */
#pragma once

#include "base/memory.h"

struct merge_entry {
	uint64_t time_ns;
	size_t offset; /* in words of `storage` */
	size_t size;
};

/* All zeroes is empty. */
struct ordered_merge {
	ARRAY_OF(struct merge_entry) entries, sort_buffer;
	ARRAY_OF(uint64_t) storage, spare_storage;
	bool needs_sort;
};

/* `record` is 8-byte aligned. The visitor must not add to the merge. */
typedef void merge_visitor(const void *record, size_t size, void *context);

/* Copies the record. */
void ordered_merge_add(struct ordered_merge *merge, uint64_t time_ns, const void *record,
		       size_t size);
/* Removes the records up to `until_ns`, and the oldest others until at most `keep_count` remain. */
void ordered_merge_drain(struct ordered_merge *merge, uint64_t until_ns, size_t keep_count,
			 merge_visitor *visit, void *context);
void ordered_merge_release(struct ordered_merge *merge);
