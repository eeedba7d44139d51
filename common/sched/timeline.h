/*
 * The state machine that turns scheduler events, in time order, into each thread's time breakdown.
 * It reads no clock and no file, so the events can be live or recorded.
 */
#pragma once

#include "sched/thread.h"

enum thread_event_kind {
	THREAD_WAKING,
	THREAD_MIGRATE,
	THREAD_ON_CPU,
	THREAD_OFF_CPU,
	THREAD_EXIT,
	THREAD_GAP,
};

/* What a scheduler event means for one thread. */
struct thread_event {
	enum thread_event_kind kind;
	uint64_t time_ns;
	const struct thread *thread; /* NULL for a gap in all threads' events */
	int cpu;
	/* The destination of a migration, or the waker's CPU. */
	int other_cpu;
	/* Of the phase that the event ends, or UNKNOWN_DURATION. */
	uint64_t duration_ns;
	uint64_t lost_count; /* for a gap */
	char state;
	/* The waker, or the other task of a switch. */
	const struct task_info *other_task;
};

/* The waker of a wake-up from an interrupt. */
extern const struct task_info interrupt_task;

struct timeline_observer {
	void (*on_event)(const struct thread_event *event, void *context);
	/* Optional. The thread's current phase ends at `end_ns`. */
	void (*on_phase_end)(const struct thread *thread, uint64_t end_ns, void *context);
	void *context;
};

struct timeline_counts {
	/* Thread events other than gaps: delivered to the observer, and dropped. */
	uint64_t events, dropped_events;
	/* Dropped scheduler events that would have made no thread event. */
	uint64_t dropped_context;
	/* Events that show that the kernel did not report an earlier one. */
	uint64_t unpaired;
	/* Threads with SUBJECT_UNTRACKED whose exit was not seen. */
	uint64_t untracked;
};

typedef ARRAY_OF(struct thread *) thread_list;

struct timeline;

/*
 * `start_ns` is above EVENT_MISSED. With `has_fixed_selection`, a thread whose birth is not seen
 * has been traced since then; without it, only since its first event.
 */
struct timeline *timeline_new(uint64_t start_ns, bool has_fixed_selection,
			      struct timeline_observer observer);
void timeline_free(struct timeline *timeline);

/* `stack` is where the subject of a switch blocked, or NULL. */
void timeline_add_event(struct timeline *timeline, const struct sched_event *event,
			struct blocked_stack *stack);
/* The list that goes with an EVENT_GROUPS. */
void timeline_set_groups(struct timeline *timeline, uint64_t thread_key, const __u64 *groups,
			 size_t group_count);
/* Events were dropped between the last one and `time_ns`. The counts are as in timeline_counts. */
void timeline_add_gap(struct timeline *timeline, uint64_t time_ns, uint64_t dropped_events,
		      uint64_t dropped_context);
/* Ends every thread's last phase. */
void timeline_end(struct timeline *timeline, uint64_t end_ns);
/* After timeline_end(): a thread that had no event, and so had this state letter throughout. */
void timeline_add_inactive_thread(struct timeline *timeline, const struct task_info *task,
				  char state);

/* Each thread that was seen. Its `last_ns` is 0 until it has exited or the timeline has ended. */
thread_list *timeline_get_threads(struct timeline *timeline);
const struct timeline_counts *timeline_get_counts(const struct timeline *timeline);
