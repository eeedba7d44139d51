#include "probe/ring.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

/* The producers read the position at each event, so it is written back seldom. */
constexpr size_t RELEASE_BYTES = 64 << 10;

struct ring {
	int map;
	/* The map is readable while it holds anything, which would keep its reader spinning. */
	int wakeups;
	size_t size, page_size;
	unsigned long *consumer;
	const unsigned long *producer;
	const char *data; /* NULL until there is any: mapping each page would slow the start */
};

static size_t size_of_map(const struct probe *probe, const char *name)
{
	FOR_EACH (map, probe_image(probe)->maps) {
		if (strcmp(map->name, name) == 0)
			return map->max_entries;
	}
	return 0;
}

struct ring *ring_open(struct probe *probe, const char *name, uint32_t size)
{
	int map = probe_map(probe,
			    &(struct map_shape){ name, BPF_MAP_TYPE_RINGBUF, .max_entries = size });
	if (map < 0)
		return nullptr;

	struct ring *ring = NEW(struct ring);
	ring->size = size_of_map(probe, name);
	ring->page_size = (size_t)getpagesize();
	ring->map = map;
	ring->consumer = mmap(nullptr, ring->page_size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	ring->producer =
		mmap(nullptr, ring->page_size, PROT_READ, MAP_SHARED, map, (off_t)ring->page_size);
	ring->wakeups = epoll_create1(EPOLL_CLOEXEC);
	if (ring->consumer == MAP_FAILED || ring->producer == MAP_FAILED || ring->wakeups < 0 ||
	    epoll_ctl(ring->wakeups, EPOLL_CTL_ADD, map,
		      &(struct epoll_event){ EPOLLIN | EPOLLET }) != 0) {
		error_set_errno("cannot map the buffer '%s'", name);
		ring_close(ring);
		return nullptr;
	}
	return ring;
}

/* The kernel repeats the data after its end. One record's worth of the repeat is enough. */
static size_t data_size(const struct ring *ring)
{
	return ring->size + MIN(ring->size, RING_RECORD_LIMIT);
}

static const char *map_data(const struct ring *ring)
{
	void *data = mmap(nullptr, data_size(ring), PROT_READ, MAP_SHARED, ring->map,
			  2 * (off_t)ring->page_size);

	return must(data == MAP_FAILED ? nullptr : data);
}

void ring_close(struct ring *ring)
{
	if (!ring)
		return;
	if (ring->consumer != MAP_FAILED)
		munmap(ring->consumer, ring->page_size);
	if (ring->producer != MAP_FAILED)
		munmap((void *)ring->producer, ring->page_size);
	if (ring->data)
		munmap((void *)ring->data, data_size(ring));
	close_indirect(&ring->wakeups);
	free(ring);
}

int ring_descriptor(const struct ring *ring)
{
	return ring->wakeups;
}

bool ring_drain(struct ring *ring, ring_visitor *visit, void *context)
{
	epoll_wait(ring->wakeups, &(struct epoll_event){}, 1, 0);

	unsigned long end = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
	unsigned long position = *ring->consumer, released = position;

	if (position != end && !ring->data)
		ring->data = map_data(ring);
	while (position != end) {
		const char *record = ring->data + (position & (ring->size - 1));
		uint32_t header = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
		size_t size = header & ~(uint32_t)(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);

		if (header & BPF_RINGBUF_BUSY_BIT)
			break;
		if (!(header & BPF_RINGBUF_DISCARD_BIT))
			visit(record + BPF_RINGBUF_HDR_SZ, MIN(size, RING_RECORD_LIMIT), context);
		position += roundup(size + BPF_RINGBUF_HDR_SZ, 8UL);
		if (position - released >= RELEASE_BYTES) {
			__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
			released = position;
		}
	}
	__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
	return position == end;
}
