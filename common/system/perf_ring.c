#include "system/perf_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

struct perf_ring {
	struct perf_event_mmap_page *control;
	size_t page_size, size;
};

struct perf_ring *perf_ring_open(int event, size_t pages)
{
	size_t page_size = (size_t)getpagesize();
	void *mapped = mmap(nullptr, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    event, 0);

	if (mapped == MAP_FAILED) {
		error_set_errno(
			"cannot map a perf buffer (kernel.perf_event_mlock_kb limits those)");
		return nullptr;
	}

	struct perf_ring *ring = NEW(struct perf_ring);
	*ring = (struct perf_ring){ mapped, page_size, pages * page_size };
	return ring;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring)
		munmap(ring->control, ring->page_size + ring->size);
	free(ring);
}

void perf_ring_drain(struct perf_ring *ring, perf_record_visitor *visit, void *context)
{
	const char *data = (const char *)ring->control + ring->page_size;
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail, released = tail;

	while (tail != head) {
		size_t offset = tail & (ring->size - 1), before_end = ring->size - offset;
		const struct perf_event_header *record = (const void *)(data + offset);

		if (record->size <= before_end) {
			visit(record, context);
		} else {
			AUTO_FREE char *joined = must(malloc(record->size));

			memcpy(mempcpy(joined, record, before_end), data,
			       record->size - before_end);
			visit((const void *)joined, context);
		}
		tail += record->size;
		if (tail - released >= ring->size / 16 || tail == head) {
			__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
			released = tail;
		}
	}
}
