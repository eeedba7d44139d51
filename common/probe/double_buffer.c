#include "probe/double_buffer.h"

#include <string.h>

#include "probe/map.h"

[[nodiscard]] static bool sync_cpus(const struct double_buffer *buffer)
{
	return probe_run_on_each_cpu(buffer->probe, "sync_cpu", buffer->generation);
}

bool double_buffer_start(struct double_buffer *buffer, struct probe *probe)
{
	*buffer = (struct double_buffer){ probe };
	return sync_cpus(buffer);
}

bool double_buffer_swap(struct double_buffer *buffer)
{
	buffer->generation++;
	return sync_cpus(buffer);
}

unsigned double_buffer_get_released(const struct double_buffer *buffer)
{
	return (buffer->generation - 1) & 1;
}

bool double_buffer_drain(const struct double_buffer *buffer, const struct per_cpu_pairs *pairs,
			 unsigned pair_index)
{
	AUTO_FREE char *values = allocate_zeroed(map_cpu_count(), pairs->value_size);
	uint32_t index = 2 * pair_index + double_buffer_get_released(buffer);

	if (!map_read(pairs->map, &index, values))
		return false;
	for (size_t cpu = 0; cpu < map_cpu_count(); cpu++)
		pairs->visit(values + cpu * pairs->value_size, pair_index, pairs->context);
	return map_write(pairs->map, &index,
			 memset(values, 0, map_per_cpu_size(pairs->value_size)));
}
