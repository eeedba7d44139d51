#include "streams.h"

#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "system/cpus.h"
#include "system/privilege.h"

#include "perf_output.h"
#include "print_record.h"

#define PRINTS_MAP "hotprobe_prints"
constexpr size_t PRINTS_BUFFER_SIZE = 4 << 20;

struct stream {
	struct streams *owner;
	const char *name;
	struct ring *ring;
	struct perf_output *perf;
	bool has_trailers;
	/* Without trailers, its one type of record; NULL if the program has none. */
	const struct image_event *event;
};

struct streams {
	const struct image *image;
	struct value_printer *printer;
	ARRAY_OF(struct stream) all;
	/* One for each of the image's events. Its `type` is NULL if that is not known. */
	ARRAY_OF(struct shape) shapes;
	uint64_t read_ns;
};

static void print_event(const struct stream *stream, const struct shape *shape, const void *data)
{
	struct value_printer *printer = stream->owner->printer;
	struct run *run = printer->run;

	if (run->report.as_json) {
		report_begin_record(&run->report, "event", stream->owner->read_ns);
		json_string(&run->report.json, "map", stream->name);
		value_print_json(printer, "data", shape, data);
		json_end_record(&run->report.json);
	} else {
		fputs_unlocked(stream->name, run->report.out);
		fputs_unlocked(": ", run->report.out);
		value_print_text(printer, shape, data);
		value_end_line(printer);
	}
}

/* A record of no known type: as text if it is that, else byte by byte. */
static void print_untyped(const struct stream *stream, const char *data, size_t size)
{
	struct shape byte = { SHAPE_INTEGER, "", .size = 1 };
	size_t length = strnlen(data, size);
	bool is_text = length && bytes_are_zero(data + length, size - length);

	for (size_t i = 0; i < length; i++)
		is_text &= (unsigned char)data[i] >= ' ' || data[i] == '\n' || data[i] == '\t';
	print_event(stream,
		    &(struct shape){ is_text ? SHAPE_STRING : SHAPE_ARRAY, "", .size = size,
				     .members = { &byte, 1 }, .length = size },
		    data);
}

static void print_record(const struct stream *stream, const struct shape *shape, const void *data,
			 size_t size)
{
	if (!shape || !shape->type || (shape_is_character(shape) && size != 1)) {
		print_untyped(stream, data, size);
		return;
	}

	bool is_flexible = shape_is_flexible(shape);
	if (size == shape->size && !is_flexible) {
		print_event(stream, shape, data);
	} else if (shape->size && size > shape->size && size % shape->size == 0 && !is_flexible) {
		/* A pointer to an array's first element has the element's type. */
		print_event(stream,
			    &(struct shape){ SHAPE_ARRAY, "", .size = size,
					     .members = { (struct shape *)shape, 1 },
					     .length = size / shape->size },
			    data);
	} else {
		struct shape fitted;

		if (shape_fit(&fitted, shape, size))
			print_event(stream, &fitted, data);
		else
			print_untyped(stream, data, size);
		shape_release(&fitted);
	}
}

static void on_event(const void *data, size_t size, void *context)
{
	const struct stream *stream = context;
	struct streams *streams = stream->owner;
	size_t event_index = SIZE_MAX;
	struct event_trailer trailer;

	streams->printer->run->losses.counted++;
	if (stream->has_trailers && size >= sizeof(trailer)) {
		size -= sizeof(trailer);
		memcpy(&trailer, (const char *)data + size, sizeof(trailer));
		size = MIN(size, trailer.size);
		event_index = (size_t)trailer.event_number - 1;
	} else if (stream->event) {
		/* The kernel pads a perf record. */
		size = stream->perf ? MIN(size, stream->event->size) : size;
		event_index = (size_t)(stream->event - streams->image->events.items);
	}
	print_record(stream,
		     event_index < streams->shapes.count ? &streams->shapes.items[event_index]
							 : nullptr,
		     data, size);
}

static void on_print(const void *data, size_t size, void *context)
{
	const struct streams *streams = ((const struct stream *)context)->owner;
	const struct print_record *record = data;
	struct run *run = streams->printer->run;
	AUTO_FREE char *text =
		print_record_format(record, streams->image->formats.items[record->format_index],
				    &streams->printer->names);

	run->losses.counted++;
	if (run->report.as_json) {
		report_begin_record(&run->report, "print", streams->read_ns);
		json_string(&run->report.json, "text", text);
		json_end_record(&run->report.json);
	} else {
		text_make_printable(text, "\t");
		fputs_unlocked(text, run->report.out);
		putc_unlocked('\n', run->report.out);
	}
}

void streams_drain(struct streams *streams, bool all)
{
	streams->read_ns = monotonic_ns();
	FOR_EACH (stream, streams->all) {
		if (stream->perf)
			perf_output_drain(stream->perf, all, on_event, stream);
		else if (stream->ring)
			ring_drain(stream->ring,
				   strcmp(stream->name, PRINTS_MAP) == 0 ? on_print : on_event,
				   stream);
	}
}

[[nodiscard]] static bool on_wakeup(void *streams)
{
	streams_drain(streams, false);
	return true;
}

[[nodiscard]] static bool describe_events(struct streams *streams, const struct btf *btf)
{
	FOR_EACH (event, streams->image->events) {
		struct shape *shape = APPEND(streams->shapes, (struct shape){});

		if (event->type_id && !shape_of_type(shape, btf, event->type_id))
			return fail("cannot print the events of '%s': %s",
				    streams->image->maps.items[event->map_index].name,
				    error_message());
	}
	return true;
}

[[nodiscard]] static bool add(struct streams *streams, struct probe *probe,
			      const struct image_map *map)
{
	struct loop *loop = streams->printer->run->loop;
	bool is_prints = strcmp(map->name, PRINTS_MAP) == 0;

	if (is_prints && !streams->image->formats.count)
		return true;
	if (map->role == MAP_ROLE_PERF_COUNTERS)
		return fail("the map '%s' is a BPF_PERF_ARRAY, which hotprobe does not support",
			    map->name);

	struct stream *stream =
		APPEND(streams->all,
		       (struct stream){ streams, map->name, .has_trailers = map->has_trailers });
	FOR_EACH (event, streams->image->events) {
		if (&streams->image->maps.items[event->map_index] == map)
			stream->event = event;
	}
	if (map->type == BPF_MAP_TYPE_RINGBUF) {
		stream->ring = ring_open(probe, map->name, is_prints ? PRINTS_BUFFER_SIZE : 0);
		if (stream->ring)
			loop_watch(loop, ring_descriptor(stream->ring), POLLIN, on_wakeup, streams);
		return stream->ring;
	}

	int descriptor =
		probe_map(probe, &(struct map_shape){ map->name, map->type, map->key_size,
						      map->value_size, cpus_array_size() });
	return descriptor >= 0 &&
	       (stream->perf = perf_output_open(descriptor, loop, on_wakeup, streams));
}

struct streams *streams_open(struct probe *probe, const struct btf *btf,
			     struct value_printer *printer)
{
	struct streams *streams = NEW(struct streams);

	*streams = (struct streams){ probe_image(probe), printer };
	if (!describe_events(streams, btf)) {
		streams_free(streams);
		return nullptr;
	}
	FOR_EACH (map, probe_image(probe)->maps) {
		if ((map->type == BPF_MAP_TYPE_RINGBUF ||
		     map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY) &&
		    !add(streams, probe, map)) {
			streams_free(streams);
			return nullptr;
		}
	}
	if (streams->all.count)
		privilege_raise_priority();
	return streams;
}

void streams_free(struct streams *streams)
{
	if (!streams)
		return;
	FOR_EACH (stream, streams->all) {
		if (stream->ring)
			loop_unwatch(streams->printer->run->loop, ring_descriptor(stream->ring));
		ring_close(stream->ring);
		perf_output_close(stream->perf);
	}
	FOR_EACH (shape, streams->shapes)
		shape_release(shape);
	free(streams->shapes.items);
	free(streams->all.items);
	free(streams);
}
