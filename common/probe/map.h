/* Creating maps, and reading them whole. */
#pragma once

#include "compile/image.h"
#include "system/threads.h"

constexpr uint64_t MAP_SIZE_LIMIT = UINT64_C(1) << 30;

/* Refuses, by name, a map that is too large or of a kind that is not supported. */
[[nodiscard]] int map_create(const struct image_map *map);
/* The same for a map of maps, whose entries must be like `inner_map`. */
[[nodiscard]] int map_create_outer(const struct image_map *map, int inner_map);
/* Sets `descriptor` to -1 if nothing is at `pin_path`. Fails if what is there differs from `map`.
 */
[[nodiscard]] bool map_open_pinned(const struct image_map *map, int *descriptor);
/* Its values belong to kernel objects, so it cannot be listed. */
bool map_is_local_storage(const struct image_map *map);

/* A map that another CPU makes while the image is found. A ring buffer takes 0.1 ms for each MB. */
struct early_map {
	struct image_map map;
	struct errand errand;
	int descriptor;
};

void map_create_early(struct early_map *early, struct image_map map);
/* Hands over the descriptor, or -1 if there is none: map_create() then says why, or succeeds. */
[[nodiscard]] int map_take_early(struct early_map *early);

typedef void map_visitor(const void *key, const void *value, void *context);

struct map_walk {
	int map;
	size_t key_size;
	size_t value_size; /* for a per-CPU map, what map_per_cpu_size() gives */
	bool remove;
	map_visitor *visit;
	void *context;
};

/*
 * Visits each entry of a hash or an array, many to a system call. Values are 8-byte aligned only if
 * their size is.
 */
[[nodiscard]] bool map_walk(const struct map_walk *walk);

/* A per-CPU map has a value for each possible CPU, in order, each padded to 8 bytes. */
size_t map_cpu_count(void);
size_t map_per_cpu_size(size_t value_size);

[[nodiscard]] bool map_read(int map, const void *key, void *value);
/* For a per-CPU map of 64-bit counters. */
[[nodiscard]] bool map_sum_per_cpu(int map, int index, uint64_t *sum);
[[nodiscard]] bool map_write(int map, const void *key, const void *value);
