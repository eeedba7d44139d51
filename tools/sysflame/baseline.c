#include "baseline.h"

#include "base/clock.h"

/* A generation is ended by its age or its size. */
constexpr uint64_t GENERATION_NS = 300 * SECOND;
constexpr unsigned MACHINE_STACK_LIMIT = 4096;
constexpr unsigned MINIMUM_CPU_STACK_LIMIT = 256;
/* With fewer samples, even a function that takes a tenth of the CPU is often absent. */
constexpr double MINIMUM_SAMPLE_COUNT = 20;
/* A CPU that is below the threshold for less of its time than this is usually above it. */
constexpr double MINIMUM_SHARE_BELOW_THRESHOLD = 0.1;

static void release_generation(struct baseline_generation *generation)
{
	profile_release(&generation->below_threshold);
	profile_release(&generation->above_threshold);
}

struct profile *baseline_extend(struct baseline *baseline, uint64_t duration_ns,
				bool is_above_threshold, unsigned cpu_count)
{
	struct baseline_generation *newer = &baseline->newer;
	struct profile *profile =
		is_above_threshold ? &newer->above_threshold : &newer->below_threshold;
	unsigned stack_limit = MAX(MACHINE_STACK_LIMIT / cpu_count, MINIMUM_CPU_STACK_LIMIT);
	bool is_full = HASH_COUNT(profile->stacks) > stack_limit;

	if (newer->total_ns >= GENERATION_NS) {
		release_generation(&baseline->older);
		baseline->older = *newer;
		*newer = (struct baseline_generation){};
	} else if (is_full) {
		/* Only this profile, so that a spike with many stacks does not evict the other. */
		struct profile *older = is_above_threshold ? &baseline->older.above_threshold
							   : &baseline->older.below_threshold;

		profile_release(older);
		*older = *profile;
		*profile = (struct profile){};
	}
	newer->total_ns += duration_ns;
	newer->below_threshold_ns += is_above_threshold ? 0 : duration_ns;
	profile->cpu_seconds += (double)duration_ns / (double)SECOND;
	return profile;
}

bool baseline_fold(const struct baseline *baseline, uint64_t frequency, double duration_seconds,
		   struct folding folding, struct folded *folded)
{
	const struct baseline_generation *newer = &baseline->newer, *older = &baseline->older;
	bool is_usually_above =
		(double)(newer->below_threshold_ns + older->below_threshold_ns) <
		MINIMUM_SHARE_BELOW_THRESHOLD * (double)(newer->total_ns + older->total_ns);
	const struct profile *profiles[] = { &newer->below_threshold, &older->below_threshold,
					     &newer->above_threshold, &older->above_threshold };
	size_t profile_count = is_usually_above ? 4 : 2;
	double seconds = 0;

	for (size_t i = 0; i < profile_count; i++)
		seconds += profiles[i]->cpu_seconds;
	if (seconds * (double)frequency < MINIMUM_SAMPLE_COUNT)
		return false;
	folding.counts_per_second *= duration_seconds / seconds;
	folding.as_baseline = true;
	folding.class_counts = nullptr;
	for (size_t i = 0; i < profile_count; i++)
		profile_fold(profiles[i], folding, folded);
	return true;
}

void baseline_release(struct baseline *baseline)
{
	release_generation(&baseline->newer);
	release_generation(&baseline->older);
}
