#include "system/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

constexpr int CLOSING_THREADS = 8;

/* Left to itself, the scheduler often queues a new thread behind its parent for milliseconds. */
void errand_start(struct errand *errand)
{
	cpu_set_t allowed, others;
	pthread_attr_t attributes;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_COUNT(&allowed) < 2)
		return;
	others = allowed;
	CPU_CLR((size_t)sched_getcpu(), &others);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	errand->is_started =
		pthread_create(&errand->thread, &attributes, errand->work, errand->context) == 0;
	pthread_attr_destroy(&attributes);
	/* A real-time task may hold the CPU that it got. */
	if (errand->is_started)
		pthread_setaffinity_np(errand->thread, sizeof(allowed), &allowed);
}

void errand_await(struct errand *errand)
{
	if (errand->is_started)
		pthread_join(errand->thread, nullptr);
	errand->is_started = false;
}

struct closing {
	const int *descriptors;
	size_t count;
	atomic_size_t taken;
};

static void *close_some(void *context)
{
	struct closing *closing = context;

	for (size_t index; (index = closing->taken++) < closing->count;)
		close(closing->descriptors[index]);
	return nullptr;
}

void close_together(const int *descriptors, size_t count)
{
	struct closing closing = { descriptors, count };
	pthread_t threads[CLOSING_THREADS];
	size_t started = 0;

	while (count > CLOSING_THREADS && started < CLOSING_THREADS &&
	       pthread_create(&threads[started], nullptr, close_some, &closing) == 0)
		started++;
	close_some(&closing);
	while (started)
		pthread_join(threads[--started], nullptr);
}
