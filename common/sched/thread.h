/* A traced thread: its current state, and the breakdown of its time so far. */
#pragma once

#include "base/hash.h"
#include "sched/quota_history.h"
#include "sched/ranking.h"
#include "sched/stack_table.h"

/* A duration whose start was not seen. */
constexpr uint64_t UNKNOWN_DURATION = UINT64_MAX;

constexpr int WORST_WAIT_COUNT = 3;

struct worst_wait {
	uint64_t wait_ns, end_ns;
	int cpu;
};

struct thread {
	uint64_t key; /* as in its events */
	/* Its key here is also distinct from that of any earlier thread. */
	struct task_info info;

	struct sched_state sched;
	/* The phase that the time since `since_ns` is added to. */
	enum phase phase;
	uint64_t since_ns;
	/* The phase was seen to begin at `since_ns`. */
	bool is_start_known;
	/* None of its events has been seen or lost, so the next one shows its phase until then. */
	bool is_initial;
	/* See SUBJECT_UNTRACKED. */
	bool is_untracked;
	int cpu;
	char state; /* the letter, while it sleeps */
	/* The kernel state that a wake-up found while the thread was still on its CPU. */
	uint16_t state_before_wakeup;
	uint64_t last_wait_ns;
	struct blocked_stack *blocked_at;

	/* While it waits. */
	bool is_queued;
	size_t waiter_index;
	/* The wait is in `waited_for` and `throttled_ns` up to this time. */
	uint64_t attributed_until_ns;
	group_keys groups;
	bool are_groups_known;

	uint64_t first_ns, last_ns;
	uint64_t phase_ns[PHASE_COUNT];
	uint64_t uninterruptible_ns, throttled_ns;
	uint64_t switch_count, preemption_count, migration_count;
	struct ranking waited_for, woken_by;
	struct worst_wait worst_waits[WORST_WAIT_COUNT]; /* longest first */
	UT_hash_handle hh;
};

void thread_free(struct thread *thread);
void thread_add_wait(struct thread *thread, struct worst_wait wait);

/* The letter that ps shows, for a task's kernel state with its exit state added. */
char get_state_letter(uint32_t state);
/* The kernel's name for it: TASK_INTERRUPTIBLE for 'S'. */
const char *get_state_name(char letter);
