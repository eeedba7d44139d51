#include "snapshot.h"

#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>

#include "probe/map.h"

/*
 * An array has 10,240 entries unless the text says otherwise, so a large one's zeroes are left out.
 */
constexpr int SMALL_ARRAY = 64;
constexpr int KERNEL_ENOTSUPP = 524;

struct collector {
	struct snapshot *snapshot;
	const struct shape *value;
	size_t copies; /* of each value: one for each CPU, or one */
	bool skips_zeroes;
};

static void collect(const void *key, const void *value, void *context)
{
	const struct collector *collector = context;
	struct snapshot *snapshot = collector->snapshot;
	size_t offset = snapshot->bytes.count, stride = roundup(snapshot->value_size, 8UL);
	char *stored = EXTEND(snapshot->bytes, snapshot->key_size + snapshot->value_size);
	char *sum = memcpy(mempcpy(stored, key, snapshot->key_size), value, snapshot->value_size);

	for (size_t cpu = 1; cpu < collector->copies; cpu++) {
		if (!bytes_are_zero((const char *)value + cpu * stride, snapshot->value_size))
			shape_add(collector->value, sum, (const char *)value + cpu * stride);
	}
	if (collector->skips_zeroes && bytes_are_zero(sum, snapshot->value_size))
		snapshot->bytes.count = offset;
	else
		APPEND(snapshot->entries, (struct snapshot_entry){ .offset = offset });
}

/* No more than it can hold, so that a busy probe cannot keep this going. */
[[nodiscard]] static bool pop_all(const struct image_map *map, int descriptor,
				  struct collector *collector)
{
	AUTO_FREE void *value = allocate_zeroed(map->value_size, 1);

	for (uint32_t position = 0; position < map->max_entries; position++) {
		if (bpf_map_lookup_and_delete_elem(descriptor, nullptr, value) != 0)
			return errno == ENOENT || fail_errno("cannot read the map '%s'", map->name);
		collect(&position, value, collector);
	}
	return true;
}

static void read_each(const struct map_walk *walk)
{
	AUTO_FREE void *key = allocate_zeroed(walk->key_size, 1);
	AUTO_FREE void *value = allocate_zeroed(walk->value_size, 1);

	for (const void *previous = nullptr; bpf_map_get_next_key(walk->map, previous, key) == 0;
	     previous = key) {
		if (bpf_map_lookup_elem(walk->map, key, value) == 0)
			walk->visit(key, value, walk->context);
	}
}

[[nodiscard]] static bool read_entries(const struct image_map *map, const struct map_walk *walk)
{
	if (map->type != BPF_MAP_TYPE_STACK_TRACE && map->type != BPF_MAP_TYPE_LPM_TRIE) {
		if (map_walk(walk))
			return true;
		/* Before Linux 5.13, a per-CPU array cannot be read in batches. */
		if (errno != KERNEL_ENOTSUPP)
			return false;
	}
	read_each(walk);
	return true;
}

[[nodiscard]] static bool zero_entries(const struct snapshot *snapshot, int descriptor,
				       size_t value_size)
{
	AUTO_FREE void *zeroes = allocate_zeroed(value_size, 1);

	FOR_EACH (entry, snapshot->entries) {
		if (!map_write(descriptor, snapshot_key(snapshot, entry), zeroes))
			return false;
	}
	return true;
}

bool snapshot_take(struct snapshot *snapshot, const struct image_map *map, int descriptor,
		   const struct shape *value, bool clear)
{
	struct collector collector = { snapshot, value, map_is_per_cpu(map) ? map_cpu_count() : 1,
				       map_is_array(map) && map->max_entries > SMALL_ARRAY };
	struct map_walk walk = {
		descriptor,
		map->key_size,
		map_is_per_cpu(map) ? map_per_cpu_size(map->value_size) : map->value_size,
		clear && !map_is_array(map),
		collect,
		&collector,
	};

	*snapshot = (struct snapshot){ map->key_size ?: sizeof(uint32_t), map->value_size };
	if (map->type == BPF_MAP_TYPE_QUEUE || map->type == BPF_MAP_TYPE_STACK)
		return pop_all(map, descriptor, &collector);
	if (!read_entries(map, &walk))
		return false;
	return !clear || walk.remove || zero_entries(snapshot, descriptor, walk.value_size);
}

void snapshot_release(struct snapshot *snapshot)
{
	free(snapshot->bytes.items);
	free(snapshot->entries.items);
}

static int compare_entries(const void *left, const void *right)
{
	return COMPARE(((const struct snapshot_entry *)left)->order,
		       ((const struct snapshot_entry *)right)->order);
}

void snapshot_sort_by_value(struct snapshot *snapshot, const struct shape *value)
{
	/* A struct goes by its first number. */
	const struct shape *number = value->kind == SHAPE_INTEGER ? value : nullptr;

	for (size_t i = 0; !number && value->kind == SHAPE_STRUCT && i < value->members.count; i++)
		number = value->members.items[i].kind == SHAPE_INTEGER ? &value->members.items[i]
								       : nullptr;
	if (!number)
		return;
	FOR_EACH (entry, snapshot->entries) {
		__int128 order = shape_read(number, snapshot_value(snapshot, entry));

		entry->order = (int64_t)MAX(MIN(order, INT64_MAX), INT64_MIN);
	}
	SORT(snapshot->entries, compare_entries);
}
