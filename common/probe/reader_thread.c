#include "probe/reader_thread.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

constexpr size_t STACK_SIZE = 256 << 10;
/* A queue up to this size is reused, which saves its growth and its page faults. */
constexpr size_t SPARE_QUEUE_LIMIT = 4 << 20;
constexpr int FULL_QUEUE_RETRY_MS = 10;

/* Each record is its size, and then its bytes, in whole words. */
typedef ARRAY_OF(uint64_t) record_queue;

struct reader_thread {
	reader_function *read;
	void *context;
	int wakeup_descriptor, queued_descriptor, stop_descriptor;
	pthread_t thread;
	bool is_started;
	pthread_mutex_t mutex;
	record_queue queue, spare_queue;
};

static size_t count_words(size_t size)
{
	return howmany(size, sizeof(uint64_t));
}

/* Not by malloc(), whose lock the main thread can hold for seconds while it waits for a CPU. */
static void grow_queue(record_queue *queue, size_t capacity)
{
	size_t size = capacity * sizeof(*queue->items);
	void *memory = queue->items ? mremap(queue->items, queue->capacity * sizeof(*queue->items),
					     size, MREMAP_MAYMOVE)
				    : mmap(nullptr, size, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	queue->items = must(memory == MAP_FAILED ? nullptr : memory);
	queue->capacity = capacity;
}

static void release_queue(record_queue *queue)
{
	if (queue->items)
		munmap(queue->items, queue->capacity * sizeof(*queue->items));
	*queue = (record_queue){};
}

void *reader_thread_append(struct reader_thread *reader, size_t size)
{
	record_queue *queue = &reader->queue;
	size_t index = queue->count;

	queue->count += 1 + count_words(size);
	if (queue->count > queue->capacity)
		grow_queue(queue, MAX(2 * queue->count, count_words(SPARE_QUEUE_LIMIT)));
	queue->items[index] = size;
	return &queue->items[index + 1];
}

static void *run_thread(void *context)
{
	struct reader_thread *reader = context;
	struct pollfd events[] = { { reader->stop_descriptor, POLLIN },
				   { reader->wakeup_descriptor, POLLIN } };
	bool is_full = false, succeeded = true;

	/* After a failure, the main thread's next read reports the cause. */
	while (succeeded) {
		TEMP_FAILURE_RETRY(
			poll(events, is_full ? 1 : 2, is_full ? FULL_QUEUE_RETRY_MS : -1));
		if (events[0].revents)
			break;
		pthread_mutex_lock(&reader->mutex);
		is_full = reader->queue.count >= count_words(READER_QUEUE_LIMIT);
		succeeded = is_full || reader->read(reader, reader->context);
		pthread_mutex_unlock(&reader->mutex);
		eventfd_write(reader->queued_descriptor, 1);
	}
	return nullptr;
}

[[nodiscard]] static bool create_thread(struct reader_thread *reader)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&reader->thread, &attributes, run_thread, reader);
	pthread_attr_destroy(&attributes);
	reader->is_started = errno == 0;
	/*
	 * Not in the thread, which under load might not run for seconds. Without CAP_SYS_NICE it
	 * stays as it is, and still does not wait for stdout.
	 */
	if (reader->is_started)
		pthread_setschedparam(reader->thread, SCHED_FIFO, &(struct sched_param){ 1 });
	return reader->is_started;
}

struct reader_thread *reader_thread_start(int wakeup_descriptor, reader_function *read,
					  void *context)
{
	struct reader_thread *reader = NEW(struct reader_thread);
	pthread_mutexattr_t attributes;

	*reader = (struct reader_thread){ read, context, wakeup_descriptor,
					  eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
					  eventfd(0, EFD_CLOEXEC) };
	/* The main thread can be preempted while it holds the mutex. */
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&reader->mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
	if (reader->queued_descriptor >= 0 && reader->stop_descriptor >= 0 && create_thread(reader))
		return reader;
	error_set_errno("cannot start the reader thread");
	reader_thread_stop(reader);
	return nullptr;
}

void reader_thread_request_stop(struct reader_thread *reader)
{
	eventfd_write(reader->stop_descriptor, 1);
}

void reader_thread_stop(struct reader_thread *reader)
{
	if (!reader)
		return;
	if (reader->is_started) {
		reader_thread_request_stop(reader);
		pthread_join(reader->thread, nullptr);
	}
	close_indirect(&reader->queued_descriptor);
	close_indirect(&reader->stop_descriptor);
	pthread_mutex_destroy(&reader->mutex);
	release_queue(&reader->queue);
	release_queue(&reader->spare_queue);
	free(reader);
}

int reader_thread_get_descriptor(const struct reader_thread *reader)
{
	return reader->queued_descriptor;
}

bool reader_thread_read(struct reader_thread *reader)
{
	pthread_mutex_lock(&reader->mutex);

	bool succeeded = reader->read(reader, reader->context);
	pthread_mutex_unlock(&reader->mutex);
	return succeeded;
}

void reader_thread_consume(struct reader_thread *reader, record_visitor *visit, void *context)
{
	eventfd_read(reader->queued_descriptor, &(eventfd_t){});
	pthread_mutex_lock(&reader->mutex);

	record_queue taken = reader->queue;
	reader->queue = reader->spare_queue;
	pthread_mutex_unlock(&reader->mutex);
	for (size_t index = 0; index < taken.count; index += 1 + count_words(taken.items[index]))
		visit(&taken.items[index + 1], taken.items[index], context);
	if (taken.capacity > count_words(SPARE_QUEUE_LIMIT))
		release_queue(&taken);
	taken.count = 0;
	reader->spare_queue = taken;
}
