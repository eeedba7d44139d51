/* --bench: migrates the command's own thread between each pair of CPUs. */
#pragma once

#include "collector.h"
#include "mover.h"

struct bench {
	/* The caller sets its `rounds`, or 0 for the default, and its `working_set`. */
	struct mover mover;
	struct collector *collector;
	struct loop *loop;
	struct cpus from, to;
	int source, destination; /* the pair under way */
};

/* Chooses the CPUs from the collector's lists. */
[[nodiscard]] bool bench_prepare(struct bench *bench, struct collector *collector);
/* Runs it from the loop, which it stops at the end. */
void bench_start(struct bench *bench, struct loop *loop);
/* Accounts for a pair that was interrupted. */
void bench_finish(struct bench *bench);
