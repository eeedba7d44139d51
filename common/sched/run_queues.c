#include "sched/run_queues.h"

#include "base/clock.h"
#include "sched/cpu_history.h"

/* A history is halved at the larger of these sizes, so that a switch costs O(1) on average. */
constexpr size_t MIN_HISTORY_SIZE = 512;
constexpr size_t INTERVALS_PER_WAITER = 4;
/* It can grow to this while a waiter's groups are unknown, which may last until its switch-in. */
constexpr size_t POSTPONED_HISTORY_SIZE = 65536;

constexpr uint64_t THROTTLING_RETENTION_NS = 60 * SECOND;

struct run_queue {
	ARRAY_OF(struct thread *) waiters;
	struct cpu_history history;
	size_t history_limit;
	uint64_t switched_ns;
};

struct run_queues {
	ARRAY_OF(struct run_queue) cpus;
	struct quota_history quotas;
	uint64_t last_gap_ns, last_cleanup_ns;
};

struct run_queues *run_queues_new(uint64_t start_ns)
{
	struct run_queues *queues = NEW(struct run_queues);

	queues->last_cleanup_ns = start_ns;
	run_queues_add_gap(queues, start_ns);
	return queues;
}

void run_queues_free(struct run_queues *queues)
{
	FOR_EACH (queue, queues->cpus) {
		free(queue->waiters.items);
		cpu_history_release(&queue->history);
	}
	free(queues->cpus.items);
	quota_history_reset(&queues->quotas, 0);
	free(queues);
}

static struct run_queue *get_queue(struct run_queues *queues, int cpu)
{
	while ((size_t)cpu >= queues->cpus.count)
		APPEND(queues->cpus, (struct run_queue){ .history_limit = MIN_HISTORY_SIZE,
							 .switched_ns = queues->last_gap_ns });
	return &queues->cpus.items[cpu];
}

/* A task that ran while the thread was throttled did not delay it. */
static void attribute_wait(struct run_queues *queues, struct thread *thread, uint64_t end_ns)
{
	struct cpu_history *history = &get_queue(queues, thread->cpu)->history;

	while (thread->attributed_until_ns < end_ns) {
		struct time_range range = { thread->attributed_until_ns, end_ns };
		struct time_range throttled =
			quota_history_find_throttled(&queues->quotas, &thread->groups, range);

		cpu_history_rank_tasks(history, range.start_ns, throttled.start_ns,
				       &thread->waited_for);
		thread->throttled_ns += throttled.end_ns - throttled.start_ns;
		thread->attributed_until_ns = throttled.end_ns;
	}
}

void run_queues_add_waiter(struct run_queues *queues, struct thread *thread)
{
	struct run_queue *queue = get_queue(queues, thread->cpu);

	thread->waiter_index = queue->waiters.count;
	thread->is_queued = true;
	APPEND(queue->waiters, thread);
}

void run_queues_remove_waiter(struct run_queues *queues, struct thread *thread, uint64_t end_ns)
{
	struct run_queue *queue = get_queue(queues, thread->cpu);
	struct thread *last = queue->waiters.items[--queue->waiters.count];

	queue->waiters.items[thread->waiter_index] = last;
	last->waiter_index = thread->waiter_index;
	thread->is_queued = false;
	attribute_wait(queues, thread, end_ns);
}

static void trim_history(struct run_queues *queues, struct run_queue *queue)
{
	size_t interval_count = queue->history.intervals.count;
	uint64_t cutoff_ns = queue->history.intervals.items[interval_count / 2].start_ns;
	bool can_postpone = queues->quotas.groups && interval_count < POSTPONED_HISTORY_SIZE;
	bool is_postponed = false;

	FOR_EACH (waiter, queue->waiters) {
		if ((*waiter)->attributed_until_ns >= cutoff_ns)
			continue;
		if (can_postpone && !(*waiter)->are_groups_known)
			is_postponed = true;
		else
			attribute_wait(queues, *waiter, queue->switched_ns);
	}
	queue->history_limit = is_postponed ? 2 * interval_count : MIN_HISTORY_SIZE;
	if (!is_postponed)
		cpu_history_remove_oldest(&queue->history, interval_count / 2);
}

void run_queues_end_interval(struct run_queues *queues, int cpu, const struct task_info *task,
			     uint64_t time_ns)
{
	struct run_queue *queue = get_queue(queues, cpu);

	if (task)
		cpu_history_append(&queue->history,
				   &(struct on_cpu_interval){ queue->switched_ns, time_ns, *task });
	queue->switched_ns = time_ns;
	if (queue->history.intervals.count >=
	    MAX(queue->history_limit, INTERVALS_PER_WAITER * queue->waiters.count))
		trim_history(queues, queue);
}

void run_queues_add_gap(struct run_queues *queues, uint64_t time_ns)
{
	FOR_EACH (queue, queues->cpus) {
		/* Now, because the throttled periods are about to be freed. */
		for (size_t i = 0; queues->quotas.groups && i < queue->waiters.count; i++)
			attribute_wait(queues, queue->waiters.items[i], queue->switched_ns);
		queue->switched_ns = time_ns;
	}
	quota_history_reset(&queues->quotas, time_ns);
	queues->last_gap_ns = time_ns;
}

static void remove_old_throttling(struct run_queues *queues)
{
	uint64_t oldest_needed_ns = queues->last_cleanup_ns;

	FOR_EACH (queue, queues->cpus) {
		FOR_EACH (waiter, queue->waiters)
			oldest_needed_ns = MIN(oldest_needed_ns, (*waiter)->attributed_until_ns);
	}
	quota_history_remove_before(&queues->quotas, oldest_needed_ns);
}

void run_queues_set_throttled(struct run_queues *queues, uint64_t group_key, bool is_throttled,
			      uint64_t time_ns)
{
	if (time_ns >= queues->last_cleanup_ns + THROTTLING_RETENTION_NS) {
		remove_old_throttling(queues);
		queues->last_cleanup_ns = time_ns;
	}
	if (is_throttled)
		quota_history_throttle(&queues->quotas, group_key, time_ns);
	else
		quota_history_unthrottle(&queues->quotas, group_key, time_ns);
}
