#include "sampling.h"

#include "command/sampler.h"
#include "probe/map.h"

#include "llcstat.h"

struct sampling {
	struct losses *losses;
	struct sampler *leader;
	int run_counts;
	uint64_t periods[COUNTERS], skipped_counts[COUNTERS];
};

struct sampling *sampling_start(struct run *run, const struct perf_event_attr *references,
				const struct perf_event_attr *misses,
				void (*on_open)(int cpu, void *context), void *context)
{
	uint64_t *throttled_count = &run->losses.counts[LOSS_THROTTLED];
	struct sampler_plan member = { run->probe, "on_miss", *misses,
				       .throttled_count = throttled_count };
	struct sampler_plan leader = { run->probe,         "on_reference",
				       *references,        .throttled_count = throttled_count,
				       .on_open = on_open, .context = context,
				       .member = &member };
	struct map_shape run_counts = { "run_counts", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
					sizeof(uint64_t), COUNTERS };
	struct sampling *sampling = NEW(struct sampling);

	*sampling = (struct sampling){
		.losses = &run->losses,
		.run_counts = probe_map(run->probe, &run_counts),
		.periods = { [REFERENCES] = references->sample_period,
			     [MISSES] = misses->sample_period },
	};
	if (sampling->run_counts >= 0 && (sampling->leader = sampler_new(run->loop, &leader)) &&
	    sampler_cover(sampling->leader, cpus_possible()))
		return sampling;
	sampling_free(sampling);
	return nullptr;
}

void sampling_free(struct sampling *sampling)
{
	if (sampling)
		sampler_free(sampling->leader);
	free(sampling);
}

int sampling_get_descriptor(const struct sampling *sampling, int cpu)
{
	return sampler_get_descriptor(sampling->leader, cpu);
}

[[nodiscard]] static bool update_skipped(struct sampling *sampling, enum counter counter,
					 const struct sampler *sampler)
{
	uint64_t overflow_count, run_count;

	if (!sampler_count_overflows(sampler, &overflow_count) ||
	    !map_sum_per_cpu(sampling->run_counts, (int)counter, &run_count))
		return false;

	uint64_t accounted_count = run_count + sampling->skipped_counts[counter];
	uint64_t skipped_count = overflow_count - MIN(overflow_count, accounted_count);
	sampling->skipped_counts[counter] += skipped_count;
	sampling->losses->counts[LOSS_SKIPPED] += skipped_count * sampling->periods[counter];
	return true;
}

bool sampling_update_losses(struct sampling *sampling, bool is_final)
{
	return (!is_final || sampler_stop(sampling->leader)) &&
	       update_skipped(sampling, REFERENCES, sampling->leader) &&
	       update_skipped(sampling, MISSES, sampler_get_member(sampling->leader));
}
