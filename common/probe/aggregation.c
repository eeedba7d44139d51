#include "probe/aggregation.h"

#include <string.h>

#include "include/shared.h"
#include "probe/double_buffer.h"
#include "probe/reader_thread.h"
#include "probe/ring.h"

/* Three quarters of a map outlast the reader's response, at the fastest rate of new keys. */
constexpr size_t ENTRIES_PER_CPU = 1024;
constexpr size_t MINIMUM_ENTRIES = 4096;
constexpr size_t MAXIMUM_ENTRIES = 65536;

struct aggregation {
	struct aggregation_spec spec;
	struct double_buffer buffer;
	int hashes[2], caches;
	struct ring *wakeups;
	struct reader_thread *reader;
};

void aggregation_set_parameters(struct parameters *parameters, size_t size_factor)
{
	parameters_set(
		parameters, "AGGREGATION_SIZE",
		(int64_t)MIN(size_factor * MAX(ENTRIES_PER_CPU * map_cpu_count(), MINIMUM_ENTRIES),
			     MAXIMUM_ENTRIES));
}

/* An entry of a CPU's cache is a word that says whether it is used, the key, and the value. */
static size_t get_cache_entry_size(const struct aggregation_spec *spec)
{
	return sizeof(uint64_t) + spec->key_size + spec->value_size;
}

[[nodiscard]] static int open_hash(struct probe *probe, const struct aggregation_spec *spec,
				   const char *name)
{
	return probe_map(probe, &(struct map_shape){
					name, BPF_MAP_TYPE_HASH, spec->key_size, spec->value_size,
					(uint32_t)probe_parameter(probe, "AGGREGATION_SIZE") });
}

struct aggregation *aggregation_open(struct probe *probe, const struct aggregation_spec *spec)
{
	struct aggregation *aggregation = NEW(struct aggregation);
	struct map_shape caches = { "aggregation_caches", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
				    AGGREGATION_CACHE_SIZE * get_cache_entry_size(spec) };

	*aggregation = (struct aggregation){ *spec, { probe } };
	if ((aggregation->hashes[0] = open_hash(probe, spec, "aggregation_even")) >= 0 &&
	    (aggregation->hashes[1] = open_hash(probe, spec, "aggregation_odd")) >= 0 &&
	    (!spec->uses_cache || (aggregation->caches = probe_map(probe, &caches)) >= 0) &&
	    (aggregation->wakeups = ring_open(probe, "aggregation_wakeups", 0)))
		return aggregation;
	aggregation_close(aggregation);
	return nullptr;
}

void aggregation_close(struct aggregation *aggregation)
{
	if (!aggregation)
		return;
	reader_thread_stop(aggregation->reader);
	ring_close(aggregation->wakeups);
	free(aggregation);
}

struct destination {
	const struct aggregation_spec *spec;
	struct reader_thread *reader;
};

static void queue_entry(const void *key, const void *value, void *context)
{
	const struct destination *destination = context;
	const struct aggregation_spec *spec = destination->spec;
	char *record = reader_thread_append(destination->reader, spec->key_size + spec->value_size);

	memcpy(mempcpy(record, key, spec->key_size), value, spec->value_size);
}

static void queue_cache(const void *cache, unsigned pair_index, void *context)
{
	const struct aggregation_spec *spec = ((const struct destination *)context)->spec;

	for (size_t i = 0; i < AGGREGATION_CACHE_SIZE; i++) {
		const uint64_t *is_used =
			(const void *)((const char *)cache + i * get_cache_entry_size(spec));
		const char *key = (const char *)(is_used + 1);

		if (*is_used)
			queue_entry(key, key + spec->key_size, context);
	}
}

static void ignore_record(const void *record, size_t size, void *context)
{
}

[[nodiscard]] static bool queue_entries(struct reader_thread *reader, void *context)
{
	struct aggregation *aggregation = context;
	const struct aggregation_spec *spec = &aggregation->spec;
	struct destination destination = { spec, reader };
	struct per_cpu_pairs caches = { aggregation->caches,
					AGGREGATION_CACHE_SIZE * get_cache_entry_size(spec),
					queue_cache, &destination };

	ring_drain(aggregation->wakeups, ignore_record, nullptr);
	return double_buffer_swap(&aggregation->buffer) &&
	       (!spec->uses_cache || double_buffer_drain(&aggregation->buffer, &caches, 0)) &&
	       map_walk(&(struct map_walk){
		       aggregation->hashes[double_buffer_get_released(&aggregation->buffer)],
		       spec->key_size, spec->value_size, .remove = true, queue_entry,
		       &destination });
}

int aggregation_start(struct aggregation *aggregation)
{
	if (!double_buffer_start(&aggregation->buffer, aggregation->buffer.probe))
		return -1;
	aggregation->reader = reader_thread_start(ring_descriptor(aggregation->wakeups),
						  queue_entries, aggregation);
	return aggregation->reader ? reader_thread_get_descriptor(aggregation->reader) : -1;
}

static void visit_record(const void *record, size_t size, void *context)
{
	const struct aggregation_spec *spec = context;

	spec->visit(record, (const char *)record + spec->key_size, spec->context);
}

bool aggregation_consume(void *context)
{
	struct aggregation *aggregation = context;

	reader_thread_consume(aggregation->reader, visit_record, &aggregation->spec);
	return true;
}

bool aggregation_collect(struct aggregation *aggregation)
{
	return reader_thread_read(aggregation->reader) && aggregation_consume(aggregation);
}
