/* Reads the BPF program's ring buffer, from a real-time thread, and delivers it in time order. */
#pragma once

#include "probe/ring.h"

#include "taskwatch.h"

struct event_reader;

/* `frames` is the same record, or NULL if it has none. */
typedef void event_visitor(const struct event_record *record, const struct frames_record *frames,
			   void *context);

/* The map 'events' must exist. */
[[nodiscard]] struct event_reader *event_reader_start(struct probe *probe, event_visitor *visit,
						      void *context);
void event_reader_free(struct event_reader *reader);

/* Readable when many events are pending. */
int event_reader_get_descriptor(const struct event_reader *reader);
/* Empties the ring buffer, whose events stay pending. From then on only reads empty it. */
[[nodiscard]] bool event_reader_stop_thread(struct event_reader *reader);
/* Visits the pending events. Unless `is_final`, it keeps any that an unread one may precede. */
[[nodiscard]] bool event_reader_read(struct event_reader *reader, bool is_final);
