#include "base/ordered_merge.h"

#include <string.h>

void ordered_merge_add(struct ordered_merge *merge, uint64_t time_ns, const void *record,
		       size_t size)
{
	size_t count = merge->entries.count;

	merge->needs_sort |= count && merge->entries.items[count - 1].time_ns > time_ns;
	APPEND(merge->entries, (struct merge_entry){ time_ns, merge->storage.count, size });
	memcpy(EXTEND(merge->storage, howmany(size, sizeof(uint64_t))), record, size);
}

/* A merge sort that, unlike qsort(), is stable and moves only the entries that are out of order. */
static void sort_entries(struct merge_entry *entries, size_t count, struct merge_entry *buffer)
{
	if (count < 2)
		return;

	struct merge_entry *right = entries + count / 2, *output = right, *end = entries + count;
	sort_entries(entries, count / 2, buffer);
	sort_entries(right, count - count / 2, buffer);
	while (output > entries && output[-1].time_ns > right->time_ns)
		output--;
	if (output == right)
		return;

	const struct merge_entry *left = buffer, *left_end = buffer + (right - output);
	memcpy(buffer, output, (size_t)(right - output) * sizeof(*buffer));
	while (left < left_end)
		*output++ = right < end && right->time_ns < left->time_ns ? *right++ : *left++;
}

static void remove_first_entries(struct ordered_merge *merge, size_t removed_count)
{
	auto old_storage = merge->storage;
	size_t kept_count = merge->entries.count - removed_count;

	merge->storage = merge->spare_storage;
	merge->storage.count = merge->entries.count = 0;
	merge->spare_storage = old_storage;
	for (size_t i = 0; i < kept_count; i++) {
		struct merge_entry entry = merge->entries.items[removed_count + i];

		ordered_merge_add(merge, entry.time_ns, old_storage.items + entry.offset,
				  entry.size);
	}
}

void ordered_merge_drain(struct ordered_merge *merge, uint64_t until_ns, size_t keep_count,
			 merge_visitor *visit, void *context)
{
	size_t count = merge->entries.count, index = 0;

	if (merge->needs_sort) {
		merge->sort_buffer.count = 0;
		sort_entries(merge->entries.items, count, EXTEND(merge->sort_buffer, count / 2));
		merge->needs_sort = false;
	}
	for (; index < count; index++) {
		const struct merge_entry *entry = &merge->entries.items[index];

		if (entry->time_ns > until_ns && count - index <= keep_count)
			break;
		visit(merge->storage.items + entry->offset, entry->size, context);
	}
	if (index)
		remove_first_entries(merge, index);
}

void ordered_merge_release(struct ordered_merge *merge)
{
	free(merge->entries.items);
	free(merge->sort_buffer.items);
	free(merge->storage.items);
	free(merge->spare_storage.items);
}
