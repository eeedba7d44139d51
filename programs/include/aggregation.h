/*
 * Sums by `struct aggregation_key`, in bounded memory. A key is a multiple of 8 bytes without
 * padding, and only one CPU may use it. It can first try for an entry of that CPU's array, which is
 * faster than a hash map. When a hash map is a quarter full, the command is woken to empty it.
 */
#pragma once

#include "double_buffer.h"
#include "losses.h"

/* The cache makes a probe faster and its load slower, so a program defines this to get it. */
#ifndef USE_AGGREGATION_CACHE
#define USE_AGGREGATION_CACHE 0
#endif

struct aggregation_cache {
	struct aggregation_entry {
		u64 is_used;
		struct aggregation_key key;
		struct aggregation_value value;
	} entries[AGGREGATION_CACHE_SIZE];
};

BPF_PERCPU_ARRAY(aggregation_caches, struct aggregation_cache, 2);
BPF_HASH(aggregation_even, struct aggregation_key, struct aggregation_value, 1);
BPF_HASH(aggregation_odd, struct aggregation_key, struct aggregation_value, 1);
BPF_RINGBUF_OUTPUT(aggregation_wakeups, 1);

/* The first key to ask for an entry has it until the buffers are swapped. */
static struct aggregation_value *find_in_cache(int buffer_index, struct aggregation_key *key,
					       u32 hash)
{
	struct aggregation_cache *cache =
		USE_AGGREGATION_CACHE ? aggregation_caches.lookup(&buffer_index) : NULL;
	u64 difference = 0;

	if (!cache)
		return NULL;

	struct aggregation_entry *entry = &cache->entries[hash % AGGREGATION_CACHE_SIZE];
	if (!entry->is_used) {
		entry->is_used = true;
		entry->key = *key;
		return &entry->value;
	}
#pragma unroll
	for (u32 i = 0; i < sizeof(*key) / sizeof(u64); i++)
		difference |= ((u64 *)key)[i] ^ ((u64 *)&entry->key)[i];
	return difference ? NULL : &entry->value;
}

static struct aggregation_value *look_up_in_hash(int buffer_index, struct aggregation_key *key)
{
	return buffer_index ? aggregation_odd.lookup(key) : aggregation_even.lookup(key);
}

static void insert_in_hash(struct buffer_control *control, int buffer_index,
			   struct aggregation_key *key)
{
	struct aggregation_value zeroes;

	__builtin_memset(&zeroes, 0, sizeof(zeroes));
	if (buffer_index)
		aggregation_odd.insert(key, &zeroes);
	else
		aggregation_even.insert(key, &zeroes);
	lock_xadd(&control->inserted_count, 1);
	if (control->inserted_count >= (u64)AGGREGATION_SIZE / 4 && !control->has_woken_reader)
		control->has_woken_reader =
			aggregation_wakeups.ringbuf_output(&zeroes, 1, BPF_RB_FORCE_WAKEUP) == 0;
}

/*
 * The sums for the key, which start at zero. `hash` is any number that tells keys apart in its low
 * bits. If there is no room, `event_count` events are counted as lost, and it returns NULL.
 */
static struct aggregation_value *find_sums(struct aggregation_key *key, u32 hash, u64 event_count)
{
	struct buffer_control *control = get_buffer_control();

	if (!control)
		return NULL;

	int buffer_index = control->generation & 1;
	struct aggregation_value *sums = find_in_cache(buffer_index, key, hash);
	if (sums || (sums = look_up_in_hash(buffer_index, key)))
		return sums;
	insert_in_hash(control, buffer_index, key);
	sums = look_up_in_hash(buffer_index, key);
	if (!sums)
		count_losses(LOSS_TABLE_FULL, event_count);
	return sums;
}
