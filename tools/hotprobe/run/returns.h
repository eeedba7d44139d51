/*
 * A kretprobe can await only a few returns at once, and the kernel skips the rest. Before Linux 6.7
 * no file descriptor gives their number, so calls are counted against returns.
 */
#pragma once

#include "attach/provider.h"
#include "command/command.h"

/* All zeroes is none. */
struct returns {
	struct attach_context context; /* of the program that counts calls */
	int balance;                   /* an array of one number */
	int call_counts;               /* a hash, by function */
};

bool returns_can_be_missed(const struct attachment *attachment);
/* Creates `balance`, unless it exists. */
[[nodiscard]] bool returns_prepare(struct returns *returns, const struct run *run);
/* Call after the return probe is attached. */
[[nodiscard]] bool returns_watch(struct returns *returns, struct attachment attachment);
/* Call after all are attached. It discards the returns that came before their calls were counted.
 */
[[nodiscard]] bool returns_reset(const struct returns *returns);
/* A lower bound: the rest of the balance may be calls that are under way. */
[[nodiscard]] bool returns_count_missed(const struct returns *returns, uint64_t *missed_count);
void returns_release(struct returns *returns);
