#include "probe/map.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/memory.h"
#include "probe/minimal_btf.h"
#include "system/cpus.h"

/* While a map call is under way the kernel skips kprobes on its CPU, so batches are short. */
constexpr size_t BATCH_BYTES = 32 << 10;
/* A batch must hold a whole hash bucket. */
constexpr int SMALLEST_BATCH = 32;
/* What a hash table spends on each entry besides its key and value. */
constexpr uint64_t HASH_ENTRY_OVERHEAD = 64;

bool map_is_local_storage(const struct image_map *map)
{
	return map->type == BPF_MAP_TYPE_TASK_STORAGE || map->type == BPF_MAP_TYPE_SK_STORAGE;
}

/* The rest serve other kinds of program, or hold descriptors that a host program opens. */
static bool is_supported(enum bpf_map_type type)
{
	switch (type) {
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_HASH:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_LRU_PERCPU_HASH:
	case BPF_MAP_TYPE_STACK_TRACE:
	case BPF_MAP_TYPE_QUEUE:
	case BPF_MAP_TYPE_STACK:
	case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
	case BPF_MAP_TYPE_RINGBUF:
	case BPF_MAP_TYPE_LPM_TRIE:
	case BPF_MAP_TYPE_PROG_ARRAY:
	case BPF_MAP_TYPE_ARRAY_OF_MAPS:
	case BPF_MAP_TYPE_HASH_OF_MAPS:
	case BPF_MAP_TYPE_TASK_STORAGE:
	case BPF_MAP_TYPE_SK_STORAGE:
		return true;
	default:
		return false;
	}
}

static uint64_t estimated_size(const struct image_map *map)
{
	uint64_t entry = map_is_per_cpu(map) ? map_per_cpu_size(map->value_size) : map->value_size;
	uint64_t size;

	if (map->type == BPF_MAP_TYPE_RINGBUF)
		return map->max_entries;
	if (map->key_size && !map_is_array(map))
		entry += map->key_size + HASH_ENTRY_OVERHEAD;
	return ckd_mul(&size, entry, map->max_entries) ? UINT64_MAX : size;
}

/* Not through libbpf, for the same reason as programs are not. */
[[nodiscard]] static int submit(const struct image_map *map, int inner_map)
{
	AUTO_CLOSE int btf = map_is_local_storage(map) ? minimal_btf_load(map->value_size) : -1;
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.map_type = map->type;
	request.key_size = map->key_size;
	request.value_size = map->value_size;
	request.max_entries = map->max_entries;
	request.map_flags = map->flags;
	request.inner_map_fd = (uint32_t)MAX(inner_map, 0);
	if (btf >= 0) {
		request.btf_fd = (uint32_t)btf;
		request.btf_key_type_id = MINIMAL_BTF_INT;
		request.btf_value_type_id = MINIMAL_BTF_VALUE;
	}
	/* The kernel rejects other characters, which a section's name can have. */
	for (size_t i = 0; map->name[i] && i + 1 < sizeof(request.map_name); i++)
		request.map_name[i] = isalnum((unsigned char)map->name[i]) ? map->name[i] : '_';
	return (int)syscall(SYS_bpf, BPF_MAP_CREATE, &request, sizeof(request));
}

/* Once a read-only map is frozen, the verifier treats its contents as constants. */
[[nodiscard]] static bool initialize_data(const struct image_map *map, int descriptor)
{
	return (!map->data ||
		bpf_map_update_elem(descriptor, &(int){ 0 }, map->data, BPF_ANY) == 0) &&
	       (!(map->flags & BPF_F_RDONLY_PROG) || bpf_map_freeze(descriptor) == 0);
}

int map_create(const struct image_map *map)
{
	return map_create_outer(map, -1);
}

int map_create_outer(const struct image_map *map, int inner_map)
{
	const char *type = libbpf_bpf_map_type_str(map->type);

	if (!is_supported(map->type)) {
		error_set("the map '%s' is of type %s, which hotprobe does not support", map->name,
			  type);
		return -1;
	}
	if (estimated_size(map) > MAP_SIZE_LIMIT) {
		error_set("the map '%s' would take %" PRIu64
			  " MiB of kernel memory, more than the limit of %" PRIu64,
			  map->name, estimated_size(map) >> 20, MAP_SIZE_LIMIT >> 20);
		return -1;
	}

	int descriptor = submit(map, inner_map), cause = errno;
	if (descriptor < 0 && cause == EINVAL &&
	    libbpf_probe_bpf_map_type(map->type, nullptr) == 0) {
		error_set("the map '%s' is of type %s, which this kernel does not have", map->name,
			  type);
	} else if (descriptor < 0) {
		errno = cause;
		error_set_errno("cannot create the map '%s' (%s of %u entries)", map->name, type,
				map->max_entries);
	} else if (map->role == MAP_ROLE_DATA && !initialize_data(map, descriptor)) {
		error_set_errno("cannot initialize the section %s", map->name);
		close(descriptor);
		return -1;
	}
	return descriptor;
}

bool map_open_pinned(const struct image_map *map, int *descriptor)
{
	struct bpf_map_info info = {};
	uint32_t size = sizeof(info);

	*descriptor = MAX(bpf_obj_get(map->pin_path), -1);
	if (*descriptor < 0)
		return errno == ENOENT ||
		       fail_errno("cannot open the map '%s' at %s", map->name, map->pin_path);
	if (bpf_obj_get_info_by_fd(*descriptor, &info, &size) == 0 && info.type == map->type &&
	    info.key_size == map->key_size && info.value_size == map->value_size &&
	    info.max_entries == map->max_entries)
		return true;
	close(*descriptor);
	*descriptor = -1;
	return fail("the map '%s' does not match %s, which is of type %s with %u entries, %u-byte "
		    "keys and %u-byte values",
		    map->name, map->pin_path, libbpf_bpf_map_type_str(info.type) ?: "unknown",
		    info.max_entries, info.key_size, info.value_size);
}

static void *submit_early(void *context)
{
	struct early_map *early = context;

	early->descriptor = submit(&early->map, -1);
	return nullptr;
}

void map_create_early(struct early_map *early, struct image_map map)
{
	*early = (struct early_map){ map, { submit_early, early } };
	errand_start(&early->errand);
}

int map_take_early(struct early_map *early)
{
	if (!early->errand.is_started)
		return -1;
	errand_await(&early->errand);
	return early->descriptor;
}

bool map_walk(const struct map_walk *walk)
{
	size_t capacity = MAX(BATCH_BYTES / (walk->key_size + walk->value_size), SMALLEST_BATCH);
	AUTO_FREE char *keys = must(reallocarray(nullptr, capacity, walk->key_size));
	AUTO_FREE char *values = must(reallocarray(nullptr, capacity, walk->value_size));
	uint32_t position = 0, *from = nullptr;
	int result;

	do {
		uint32_t count = (uint32_t)capacity;

		result = (walk->remove ? bpf_map_lookup_and_delete_batch : bpf_map_lookup_batch)(
			walk->map, from, &position, keys, values, &count, nullptr);
		if (result != 0 && result != -ENOENT)
			return fail_errno("cannot read a map");
		for (size_t i = 0; i < count; i++)
			walk->visit(keys + i * walk->key_size, values + i * walk->value_size,
				    walk->context);
		from = &position;
	} while (result == 0);
	return true;
}

size_t map_cpu_count(void)
{
	return (size_t)cpus_count(cpus_possible());
}

size_t map_per_cpu_size(size_t value_size)
{
	return roundup(value_size, 8UL) * map_cpu_count();
}

bool map_read(int map, const void *key, void *value)
{
	return bpf_map_lookup_elem(map, key, value) == 0 || fail_errno("cannot read a map");
}

bool map_sum_per_cpu(int map, int index, uint64_t *sum)
{
	AUTO_FREE uint64_t *counts = allocate_zeroed(map_cpu_count(), sizeof(*counts));

	*sum = 0;
	if (!map_read(map, &index, counts))
		return false;
	for (size_t cpu = 0; cpu < map_cpu_count(); cpu++)
		*sum += counts[cpu];
	return true;
}

bool map_write(int map, const void *key, const void *value)
{
	return bpf_map_update_elem(map, key, value, BPF_ANY) == 0 ||
	       fail_errno("cannot write a map");
}
