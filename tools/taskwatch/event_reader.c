#include "event_reader.h"

#include <string.h>

#include "base/clock.h"
#include "base/ordered_merge.h"
#include "probe/reader_thread.h"

/* Only a CPU's record that is between its reservation and its time stamp can be overtaken. */
constexpr size_t REORDER_WINDOW = 1024;

/* A queued record which says that all later records have later times. */
struct watermark {
	uint64_t time_ns;
};

struct event_reader {
	struct ring *ring;
	struct reader_thread *thread;
	struct ordered_merge merge;
	event_visitor *visit;
	void *context;
	/* Of a record that an edited program sent, or 0. */
	size_t invalid_size;
};

static void queue_record(const void *record, size_t size, void *thread)
{
	memcpy(reader_thread_append(thread, size), record, size);
}

[[nodiscard]] static bool read_ring(struct reader_thread *thread, void *ring)
{
	struct watermark watermark = { monotonic_ns() };

	/* The program takes an event's time after its reservation. */
	if (ring_drain(ring, queue_record, thread))
		queue_record(&watermark, sizeof(watermark), thread);
	return true;
}

struct event_reader *event_reader_start(struct probe *probe, event_visitor *visit, void *context)
{
	struct event_reader *reader = NEW(struct event_reader);

	reader->visit = visit;
	reader->context = context;
	reader->ring = ring_open(probe, "events", 0);
	if (reader->ring)
		reader->thread =
			reader_thread_start(ring_descriptor(reader->ring), read_ring, reader->ring);
	if (reader->thread)
		return reader;
	event_reader_free(reader);
	return nullptr;
}

void event_reader_free(struct event_reader *reader)
{
	if (!reader)
		return;
	reader_thread_stop(reader->thread);
	ring_close(reader->ring);
	ordered_merge_release(&reader->merge);
	free(reader);
}

int event_reader_get_descriptor(const struct event_reader *reader)
{
	return reader_thread_get_descriptor(reader->thread);
}

static void deliver_record(const void *record, size_t size, void *context)
{
	const struct event_reader *reader = context;

	reader->visit(record, size == sizeof(struct frames_record) ? record : nullptr,
		      reader->context);
}

static void merge_record(const void *record, size_t size, void *context)
{
	struct event_reader *reader = context;
	struct ordered_merge *merge = &reader->merge;

	if (size == sizeof(struct watermark)) {
		ordered_merge_drain(merge, ((const struct watermark *)record)->time_ns, SIZE_MAX,
				    deliver_record, reader);
	} else if (size == sizeof(struct event_record) || size == sizeof(struct frames_record)) {
		ordered_merge_add(merge, ((const struct sched_event *)record)->time_ns, record,
				  size);
		if (merge->entries.count >= 4 * REORDER_WINDOW)
			ordered_merge_drain(merge, 0, REORDER_WINDOW, deliver_record, reader);
	} else {
		reader->invalid_size = size;
	}
}

bool event_reader_stop_thread(struct event_reader *reader)
{
	reader_thread_request_stop(reader->thread);
	return reader_thread_read(reader->thread);
}

bool event_reader_read(struct event_reader *reader, bool is_final)
{
	if (!reader_thread_read(reader->thread))
		return false;
	reader_thread_consume(reader->thread, merge_record, reader);
	if (is_final)
		ordered_merge_drain(&reader->merge, UINT64_MAX, 0, deliver_record, reader);
	return !reader->invalid_size ||
	       fail("the map 'events' has a record of %zu bytes, but the command needs %zu or %zu",
		    reader->invalid_size, sizeof(struct event_record),
		    sizeof(struct frames_record));
}
