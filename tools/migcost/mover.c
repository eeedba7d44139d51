#include "mover.h"

#include <sched.h>

#include "base/clock.h"
#include "base/memory.h"

constexpr int WORDS_PER_CACHE_LINE = 8;

bool mover_allowed_cpus(struct cpus *cpus)
{
	return sched_getaffinity(0, sizeof(*cpus), (cpu_set_t *)cpus) == 0 ||
	       fail_errno("cannot read this thread's affinity");
}

bool mover_pin(int cpu)
{
	struct cpus only = {};

	cpus_add(&only, cpu);
	return sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only) == 0 ||
	       fail("cannot move to CPU %d: it is offline, or outside this process's cpuset", cpu);
}

/* A set that was only read would still be in the other CPU's cache from the round before. */
static void dirty(const struct mover *mover)
{
	for (size_t i = 0; i < mover->working_set / sizeof(uint64_t); i += WORDS_PER_CACHE_LINE)
		mover->memory[i] = i;
}

static int64_t time_reading(const struct mover *mover)
{
	uint64_t start_ns = monotonic_ns();

	for (size_t i = 0; i < mover->working_set / sizeof(uint64_t); i += WORDS_PER_CACHE_LINE)
		(void)mover->memory[i];
	return (int64_t)(monotonic_ns() - start_ns);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

bool mover_run_rounds(struct mover *mover, int from, int to, uint64_t deadline_ns)
{
	if (!mover->memory)
		mover->memory = allocate_zeroed(mover->working_set, 1);
	do {
		dirty(mover);
		if (!mover_pin(to))
			return false;

		int64_t refill_ns = time_reading(mover);
		dirty(mover);
		refill_ns -= time_reading(mover);
		APPEND(mover->refills, refill_ns);
		if (!mover_pin(from))
			return false;
	} while (mover->refills.count < mover->rounds && monotonic_ns() < deadline_ns);
	return true;
}

uint64_t mover_finish_pair(struct mover *mover)
{
	SORT(mover->refills, compare_times);

	int64_t median_ns = mover->refills.items[mover->refills.count / 2];
	mover->refills.count = 0;
	return (uint64_t)MAX(median_ns, 0);
}

void mover_release(struct mover *mover)
{
	free((void *)mover->memory);
	free(mover->refills.items);
}
