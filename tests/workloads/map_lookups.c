#include <bpf/bpf.h>
#include <errno.h>

#include "workload.h"

constexpr unsigned ENTRY_COUNT = 20000;

/* Reads a hash map in batches for ms=. The kernel runs no perf event's program during most of it.
 */
void run_map_lookups(void)
{
	static unsigned keys[ENTRY_COUNT], values[ENTRY_COUNT];
	int map = bpf_map_create(BPF_MAP_TYPE_HASH, nullptr, sizeof(*keys), sizeof(*values),
				 ENTRY_COUNT, nullptr);

	require(map >= 0, "bpf_map_create");
	for (unsigned key = 0; key < ENTRY_COUNT; key++)
		require(bpf_map_update_elem(map, &key, &key, BPF_ANY) == 0, "bpf_map_update_elem");
	for (uint64_t end_ns = monotonic_ns() + (uint64_t)setting("ms", 400) * MILLISECOND;
	     monotonic_ns() < end_ns;) {
		unsigned cursor, count = ENTRY_COUNT;
		int result =
			bpf_map_lookup_batch(map, nullptr, &cursor, keys, values, &count, nullptr);

		require(result == 0 || result == -ENOENT, "bpf_map_lookup_batch");
	}
}
