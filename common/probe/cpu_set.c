#include "probe/cpu_set.h"

#include "include/shared.h"
#include "probe/map.h"

int64_t cpu_set_parameter(const struct cpus *cpus)
{
	int count = cpus_count(cpus);

	return count == 0 ? ANY : count == 1 ? cpus_next(cpus, -1) : LISTED;
}

bool cpu_set_start(struct probe *probe, const struct cpus *lists, size_t count)
{
	int map = probe_map(probe, &(struct map_shape){ "listed_cpus", BPF_MAP_TYPE_ARRAY,
							sizeof(int), sizeof(uint8_t),
							.max_entries = cpus_array_size() });

	if (map < 0)
		return false;
	FOR_EACH_CPU (cpu, cpus_possible()) {
		uint8_t bits = 0;

		for (size_t list = 0; list < count; list++)
			bits |= (uint8_t)(cpus_contain(&lists[list], cpu) << list);
		if (bits && !map_write(map, &cpu, &bits))
			return false;
	}
	return true;
}
