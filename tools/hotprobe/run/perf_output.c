#include "perf_output.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/ordered_merge.h"
#include "command/cpu_events.h"
#include "probe/map.h"
#include "system/perf_ring.h"

/* The buffers share this much, within these limits for each. */
constexpr size_t TOTAL_BYTES = 16 << 20;
constexpr size_t FEWEST_BYTES = 256 << 10;
constexpr size_t MOST_BYTES = 4 << 20;

struct sample {
	struct perf_event_header header;
	uint64_t time_ns;
	uint32_t size;
	char data[];
};

struct cpu_buffer {
	int event;
	struct perf_ring *ring;
};

struct perf_output {
	int map;
	struct loop *loop;
	loop_handler *on_wakeup;
	void *context;
	size_t buffer_bytes;
	struct cpu_events *events;
	struct cpu_buffer *cpus;
	struct ordered_merge merge;
};

static void keep_sample(const struct perf_event_header *record, void *merge)
{
	const struct sample *sample = (const void *)record;

	/* The probe counts what is lost; the kernel would tell only at its next success. */
	if (record->type == PERF_RECORD_SAMPLE)
		ordered_merge_add(merge, sample->time_ns, sample->data, sample->size);
}

static void close_ring(struct perf_output *output, struct cpu_buffer *buffer)
{
	if (!buffer->ring)
		return;
	perf_ring_drain(buffer->ring, keep_sample, &output->merge);
	perf_ring_close(buffer->ring);
	loop_unwatch(output->loop, buffer->event);
}

[[nodiscard]] static bool on_open(int event, int cpu, void *context)
{
	struct perf_output *output = context;
	struct cpu_buffer *buffer = &output->cpus[cpu];

	close_ring(output, buffer);
	buffer->event = event;
	buffer->ring = perf_ring_open(event, output->buffer_bytes / (size_t)getpagesize());
	if (buffer->ring)
		loop_watch(output->loop, event, POLLIN, output->on_wakeup, output->context);
	return buffer->ring && map_write(output->map, &cpu, &event);
}

struct perf_output *perf_output_open(int map, struct loop *loop, loop_handler *on_wakeup,
				     void *context)
{
	struct perf_output *output = NEW(struct perf_output);

	*output = (struct perf_output){ map, loop, on_wakeup, context, MOST_BYTES };
	output->cpus = allocate_zeroed(cpus_array_size(), sizeof(*output->cpus));
	while (output->buffer_bytes > FEWEST_BYTES &&
	       output->buffer_bytes * map_cpu_count() > TOTAL_BYTES)
		output->buffer_bytes /= 2;

	struct cpu_events_plan plan = {
		.attributes = {
			.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT, .sample_period = 1,
			.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW, .use_clockid = true,
			.clockid = CLOCK_MONOTONIC, .watermark = true,
			.wakeup_watermark = (uint32_t)output->buffer_bytes / 4,
		},
		on_open, output,
	};
	output->events = cpu_events_new(loop, &plan);
	if (output->events && cpu_events_cover(output->events, cpus_possible()))
		return output;
	perf_output_close(output);
	return nullptr;
}

void perf_output_close(struct perf_output *output)
{
	if (!output)
		return;
	for (size_t cpu = 0; cpu < cpus_array_size(); cpu++)
		close_ring(output, &output->cpus[cpu]);
	ordered_merge_release(&output->merge);
	cpu_events_free(output->events);
	free(output->cpus);
	free(output);
}

void perf_output_drain(struct perf_output *output, bool all, ring_visitor *visit, void *context)
{
	/* A CPU that has been read can still add a sample that is later than this. */
	uint64_t until_ns = all ? UINT64_MAX : monotonic_ns();

	for (size_t cpu = 0; cpu < cpus_array_size(); cpu++) {
		if (output->cpus[cpu].ring)
			perf_ring_drain(output->cpus[cpu].ring, keep_sample, &output->merge);
	}
	ordered_merge_drain(&output->merge, until_ns, SIZE_MAX, visit, context);
}
