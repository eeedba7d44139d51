/*
 * A real-time thread that empties a kernel buffer into a queue in user memory. Thousands of
 * runnable tasks, or a slow stdout, can keep the main thread away for longer than a kernel buffer
 * lasts. The thread only copies. Once the queue is at its limit, the kernel buffer fills and counts
 * losses.
 */
#pragma once

#include <stddef.h>

constexpr size_t READER_QUEUE_LIMIT = 128 << 20;

struct reader_thread;

/* Moves what the kernel has to the queue. Either thread calls it, but never both at once. */
typedef bool reader_function(struct reader_thread *reader, void *context);
/* `record` is 8-byte aligned. */
typedef void record_visitor(const void *record, size_t size, void *context);

/* The thread calls `read` whenever `wakeup_descriptor` is readable, which `read` must reset. */
[[nodiscard]] struct reader_thread *reader_thread_start(int wakeup_descriptor,
							reader_function *read, void *context);
/* Optional. The thread ends in parallel, so reader_thread_stop() need not wait for it. */
void reader_thread_request_stop(struct reader_thread *reader);
void reader_thread_stop(struct reader_thread *reader);

/* For a reader_function: appends a record of `size` bytes, for the caller to fill. */
void *reader_thread_append(struct reader_thread *reader, size_t size);

/* Readable when the thread has queued records. */
int reader_thread_get_descriptor(const struct reader_thread *reader);
/* Calls the reader_function now. */
[[nodiscard]] bool reader_thread_read(struct reader_thread *reader);
/* Removes each queued record, in order. The thread goes on reading meanwhile. */
void reader_thread_consume(struct reader_thread *reader, record_visitor *visit, void *context);
