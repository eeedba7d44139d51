#include "bench.h"

#include "base/clock.h"

/* By default it makes about this many migrations in all, within these limits for each pair. */
constexpr int DEFAULT_MIGRATIONS = 200000;
constexpr int MINIMUM_ROUNDS = 3;
constexpr int MAXIMUM_ROUNDS = 200;
/* How long it runs before the event loop can handle a signal or --duration. */
constexpr uint64_t SLICE_NS = 20 * MILLISECOND;

bool bench_prepare(struct bench *bench, struct collector *collector)
{
	const struct cpus *lists = collector->cpu_lists;
	struct cpus allowed;
	uint64_t pair_count = 0;

	if (!mover_allowed_cpus(&allowed))
		return false;
	bench->collector = collector;
	bench->from = cpus_count(&lists[LIST_FROM]) ? lists[LIST_FROM] : allowed;
	bench->to = cpus_count(&lists[LIST_TO]) ? lists[LIST_TO] : allowed;
	/* The other migrations are the way to the source and back. */
	collector->has_counted_source = true;
	collector->counted_source = bench->source = bench->destination = -1;
	FOR_EACH_CPU (cpu, &bench->from)
		pair_count += (uint64_t)cpus_count(&bench->to) - cpus_contain(&bench->to, cpu);
	if (pair_count == 0)
		return fail("--bench needs two CPUs to move between");
	if (!bench->mover.rounds)
		bench->mover.rounds =
			MIN(MAX(DEFAULT_MIGRATIONS / pair_count, MINIMUM_ROUNDS), MAXIMUM_ROUNDS);
	return true;
}

[[nodiscard]] static bool begin_source(struct bench *bench)
{
	if (!collector_collect(bench->collector))
		return false;
	bench->collector->counted_source = -1;
	if (!mover_pin(bench->source) || !collector_collect(bench->collector))
		return false;
	bench->collector->counted_source = bench->source;
	return true;
}

void bench_finish(struct bench *bench)
{
	if (!bench->mover.refills.count)
		return;

	enum distance distance =
		topology_distance(bench->collector->topology, bench->source, bench->destination);
	matrix_ensure(&bench->collector->matrix, bench->source, bench->destination, distance)
		->refill_ns = mover_finish_pair(&bench->mover);
}

[[nodiscard]] static bool run_slice(struct bench *bench)
{
	if (!mover_run_rounds(&bench->mover, bench->source, bench->destination,
			      monotonic_ns() + SLICE_NS))
		return false;
	if (bench->mover.refills.count == bench->mover.rounds)
		bench_finish(bench);
	return true;
}

[[nodiscard]] static bool advance(void *context)
{
	struct bench *bench = context;

	if (bench->mover.refills.count)
		return run_slice(bench);
	if (bench->source < 0 ||
	    (bench->destination = cpus_next(&bench->to, bench->destination)) < 0) {
		bench->source = cpus_next(&bench->from, bench->source);
		if (bench->source >= 0)
			return begin_source(bench);
		loop_stop(bench->loop);
	}
	return bench->source < 0 || bench->destination == bench->source || run_slice(bench);
}

void bench_start(struct bench *bench, struct loop *loop)
{
	bench->loop = loop;
	loop_add_timer(loop, 0, 1, advance, bench);
}
