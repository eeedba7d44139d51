#include "sched/timeline.h"

#include "sched/run_queues.h"

const struct task_info interrupt_task = { .ids = { ID_HIDDEN, ID_HIDDEN }, "[interrupt]" };

struct timeline {
	struct timeline_observer observer;
	bool has_fixed_selection;
	uint64_t start_ns, now_ns;
	struct thread *live_threads;
	thread_list threads;
	struct run_queues *queues;
	struct timeline_counts counts;
};

struct timeline *timeline_new(uint64_t start_ns, bool has_fixed_selection,
			      struct timeline_observer observer)
{
	struct timeline *timeline = NEW(struct timeline);

	assert(start_ns > EVENT_MISSED);
	*timeline = (struct timeline){ observer, has_fixed_selection, start_ns, start_ns,
				       .queues = run_queues_new(start_ns) };
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	HASH_CLEAR(hh, timeline->live_threads);
	FOR_EACH (thread, timeline->threads)
		thread_free(*thread);
	free(timeline->threads.items);
	run_queues_free(timeline->queues);
	free(timeline);
}

thread_list *timeline_get_threads(struct timeline *timeline)
{
	return &timeline->threads;
}

const struct timeline_counts *timeline_get_counts(const struct timeline *timeline)
{
	return &timeline->counts;
}

static void emit_event(struct timeline *timeline, struct thread_event event)
{
	event.time_ns = timeline->now_ns;
	timeline->counts.events += event.kind != THREAD_GAP;
	timeline->observer.on_event(&event, timeline->observer.context);
}

/* Adds the current phase to the breakdown. The time from `end_ns` on is unknown. */
static void end_phase(struct timeline *timeline, struct thread *thread, uint64_t end_ns)
{
	uint64_t duration_ns = end_ns - thread->since_ns;

	thread->phase_ns[thread->phase] += duration_ns;
	if (thread->phase == PHASE_SLEEPING && thread->state == 'D')
		thread->uninterruptible_ns += duration_ns;
	if (thread->phase == PHASE_SLEEPING && thread->blocked_at) {
		thread->blocked_at->sleep_count++;
		thread->blocked_at->total_ns += duration_ns;
	}
	if (thread->is_queued)
		run_queues_remove_waiter(timeline->queues, thread, end_ns);
	if (duration_ns && timeline->observer.on_phase_end)
		timeline->observer.on_phase_end(thread, end_ns, timeline->observer.context);
	thread->phase = PHASE_UNKNOWN;
	thread->since_ns = end_ns;
	thread->is_initial = false;
	thread->blocked_at = nullptr;
}

/* Begins the phase that `thread->sched` shows. Returns the duration of the one that it ends. */
static uint64_t begin_phase(struct timeline *timeline, struct thread *thread, int cpu)
{
	uint64_t duration_ns = thread->is_start_known && thread->phase != PHASE_UNKNOWN
				       ? timeline->now_ns - thread->since_ns
				       : UNKNOWN_DURATION;

	end_phase(timeline, thread, timeline->now_ns);
	thread->phase = sched_get_phase(&thread->sched);
	thread->is_start_known = true;
	thread->attributed_until_ns = timeline->now_ns;
	thread->cpu = cpu;
	if (thread->phase == PHASE_WAITING)
		run_queues_add_waiter(timeline->queues, thread);
	return duration_ns;
}

/* The current phase ended at an unknown time. Only the attributed part of a long wait is kept. */
static void discard_phase(struct timeline *timeline, struct thread *thread)
{
	if (thread->is_queued)
		end_phase(timeline, thread, thread->attributed_until_ns);
	thread->phase = PHASE_UNKNOWN;
	thread->is_initial = false;
	thread->last_wait_ns = UNKNOWN_DURATION;
}

static void report_missed_event(struct timeline *timeline, struct thread *thread)
{
	timeline->counts.unpaired++;
	emit_event(timeline, (struct thread_event){ THREAD_GAP, .thread = thread,
						    .cpu = thread->cpu, .lost_count = 1 });
	discard_phase(timeline, thread);
}

/* A thread's first event shows the phase that it has been in since it was first traced. */
static void set_initial_phase(struct thread *thread, enum phase phase, int cpu)
{
	if (thread->is_initial) {
		thread->phase = phase;
		thread->cpu = cpu;
	}
	thread->is_initial = false;
}

static void end_thread(struct timeline *timeline, struct thread *thread)
{
	end_phase(timeline, thread, timeline->now_ns);
	thread->last_ns = timeline->now_ns;
	timeline->counts.untracked += thread->is_untracked;
	HASHED_UNLINK(timeline->live_threads, thread);
}

/* A non-leader that calls exec exchanges TIDs with its leader. No other task's IDs change. */
static bool is_same_task(struct ids old, struct ids new)
{
	return old.tid == new.tid || ((old.tid ^ new.tid) & ID_HIDDEN) ||
	       (old.pid == new.pid && (new.tid == new.pid || old.tid == old.pid));
}

/* Ends a thread whose exit was lost, once another task has its key. */
static struct thread *find_thread(struct timeline *timeline, const struct task_info *task,
				  bool is_birth)
{
	struct thread *thread = HASHED_FIND(timeline->live_threads, &task->key);

	if (!thread || (!is_birth && is_same_task(thread->info.ids, task->ids)))
		return thread;
	discard_phase(timeline, thread);
	end_thread(timeline, thread);
	return nullptr;
}

static struct thread *add_thread(struct timeline *timeline, const struct task_info *task,
				 bool is_from_start)
{
	struct thread *thread = HASHED_ENSURE(timeline->live_threads, &task->key);

	thread->info = *task;
	thread->first_ns = thread->since_ns = is_from_start ? timeline->start_ns : timeline->now_ns;
	thread->is_initial = !is_from_start || !timeline->counts.dropped_events;
	thread->last_wait_ns = UNKNOWN_DURATION;
	APPEND(timeline->threads, thread);
	return thread;
}

static struct thread *find_or_add_thread(struct timeline *timeline, const struct task_info *task,
					 bool is_birth)
{
	struct thread *thread = find_thread(timeline, task, is_birth);

	if (!thread)
		thread = add_thread(timeline, task, timeline->has_fixed_selection && !is_birth);
	/* An earlier task can have had both its key and its TID. */
	if (is_birth)
		thread->info.key = timeline->threads.count;
	/* A leader that another thread's exec has replaced keeps its TID in the report. */
	if (thread->info.ids.tid != thread->info.ids.pid)
		thread->info.ids = task->ids;
	memcpy(thread->info.comm, task->comm, COMM_SIZE);
	return thread;
}

static struct thread *get_subject(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread =
		find_or_add_thread(timeline, &event->subject, event->kind == EVENT_BIRTH);

	thread->is_untracked = event->flags & SUBJECT_UNTRACKED;
	return thread;
}

/* With the key that rankings know it by. The idle tasks of all CPUs count as one. */
static struct task_info identify_task(struct timeline *timeline, const struct task_info *task)
{
	const struct thread *thread = HASHED_FIND(timeline->live_threads, &task->key);
	struct task_info info = *task;

	if (!task->ids.tid)
		info.key = 0;
	else if (thread)
		info.key = thread->info.key;
	return info;
}

static void on_wakeup(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread = get_subject(timeline, event);
	struct task_info waker = event->flags & WOKEN_BY_INTERRUPT
					 ? interrupt_task
					 : identify_task(timeline, &event->other);
	uint64_t slept_ns = UNKNOWN_DURATION;

	if (thread->is_initial)
		thread->state = get_state_letter(event->state);
	set_initial_phase(thread, PHASE_SLEEPING, event->other_cpu);
	ranking_add(&thread->woken_by, &waker, 1);
	sched_wake(&thread->sched, timeline->now_ns);

	/* A wake-up can find a thread on its CPU or preempted, after it has prepared to sleep. */
	if (sched_get_phase(&thread->sched) == PHASE_RUNNING) {
		thread->state_before_wakeup = event->state;
	} else if (sched_get_wait_start(&thread->sched) == timeline->now_ns) {
		/* It is not certain that an earlier wake-up began a wait. */
		if (thread->phase == PHASE_WAITING)
			discard_phase(timeline, thread);
		slept_ns = begin_phase(timeline, thread, event->other_cpu);
	}
	emit_event(timeline,
		   (struct thread_event){ THREAD_WAKING, .thread = thread, event->other_cpu,
					  event->cpu, slept_ns, .other_task = &waker });
}

static void on_migrate(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread = get_subject(timeline, event);
	bool is_queued = thread->is_queued;

	if (is_queued) {
		struct task_info running = identify_task(timeline, &event->other);

		run_queues_end_interval(timeline->queues, event->cpu, &running, timeline->now_ns);
		run_queues_remove_waiter(timeline->queues, thread, timeline->now_ns);
	}
	thread->cpu = event->other_cpu;
	thread->attributed_until_ns = timeline->now_ns;
	thread->groups.count = 0;
	thread->are_groups_known = false;
	thread->migration_count++;
	if (is_queued)
		run_queues_add_waiter(timeline->queues, thread);
	emit_event(timeline, (struct thread_event){ THREAD_MIGRATE, .thread = thread, event->cpu,
						    event->other_cpu });
}

/* A thread can stop matching the filters, as one that --tid selects does when it calls exec. */
static void end_if_deselected(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread = find_thread(timeline, &event->subject, false);

	if (!thread)
		return;
	if (thread->phase != PHASE_RUNNING || (event->flags & SWITCH_IN_MISSED))
		discard_phase(timeline, thread);
	end_thread(timeline, thread);
	timeline->has_fixed_selection = false;
}

/* The subject of a switch or a poll has been running. Returns it, if it is traced. */
static struct thread *check_running_task(struct timeline *timeline, const struct sched_event *event)
{
	struct task_info running = identify_task(timeline, &event->subject);
	bool missed = event->flags & SWITCH_IN_MISSED;
	struct thread *thread = nullptr;

	/* Before its interval is added, so that a thread does not wait for itself. */
	if (event->flags & SUBJECT_TRACED) {
		thread = get_subject(timeline, event);
		set_initial_phase(thread, PHASE_RUNNING, event->cpu);
		missed |= sched_missed_switch_in(&thread->sched);
		if (missed)
			report_missed_event(timeline, thread);
		else if (thread->phase != PHASE_RUNNING)
			discard_phase(timeline, thread);
	} else {
		end_if_deselected(timeline, event);
	}
	run_queues_end_interval(timeline->queues, event->cpu, missed ? nullptr : &running,
				timeline->now_ns);
	return thread;
}

static void on_switch_out(struct timeline *timeline, const struct sched_event *event,
			  struct thread *thread, struct blocked_stack *stack)
{
	/* A wake-up on another CPU can have overwritten the state that it sleeps in. */
	char state = get_state_letter(event->state == STATE_WAKING && thread->state_before_wakeup
					      ? thread->state_before_wakeup
					      : event->state);

	sched_switch_out(&thread->sched, event->state, timeline->now_ns);

	uint64_t ran_ns = begin_phase(timeline, thread, event->cpu);
	thread->state = state;
	thread->state_before_wakeup = 0;
	thread->blocked_at = stack;
	thread->switch_count++;
	thread->preemption_count += state == 'R';
	emit_event(timeline,
		   (struct thread_event){ THREAD_OFF_CPU, .thread = thread, event->cpu,
					  .duration_ns = ran_ns, .state = state, &event->other });
	if (event->state & STATE_DEAD) {
		emit_event(timeline,
			   (struct thread_event){ THREAD_EXIT, .thread = thread, event->cpu });
		thread->is_untracked = false;
		end_thread(timeline, thread);
	}
}

static void on_switch_in(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread = find_or_add_thread(timeline, &event->other, false);

	set_initial_phase(thread, PHASE_WAITING, event->cpu);
	/* A move that the kernel did not report. */
	thread->migration_count += thread->is_queued && thread->cpu != event->cpu;
	if (sched_get_wait_start(&thread->sched) == EVENT_MISSED) {
		report_missed_event(timeline, thread);
	} else if (thread->phase == PHASE_SLEEPING) {
		/* Its wake-up came before its switch-out, so all of the sleep was a wait. */
		thread->phase = PHASE_WAITING;
		thread->cpu = event->cpu;
		run_queues_add_waiter(timeline->queues, thread);
	}
	sched_switch_in(&thread->sched, timeline->now_ns);
	thread->last_wait_ns = begin_phase(timeline, thread, event->cpu);
	if (thread->last_wait_ns != UNKNOWN_DURATION)
		thread_add_wait(thread, (struct worst_wait){ thread->last_wait_ns, timeline->now_ns,
							     event->cpu });
	emit_event(timeline, (struct thread_event){ THREAD_ON_CPU, .thread = thread, event->cpu,
						    .duration_ns = thread->last_wait_ns,
						    .other_task = &event->subject });
}

static void on_switch(struct timeline *timeline, const struct sched_event *event,
		      struct blocked_stack *stack)
{
	struct thread *previous = check_running_task(timeline, event);

	if (previous)
		on_switch_out(timeline, event, previous, stack);
	if (event->flags & OTHER_TRACED)
		on_switch_in(timeline, event);
}

static void on_poll(struct timeline *timeline, const struct sched_event *event)
{
	struct thread *thread = check_running_task(timeline, event);

	if (!thread)
		return;
	if (sched_get_phase(&thread->sched) != PHASE_RUNNING)
		sched_switch_in(&thread->sched, timeline->now_ns);
	if (thread->phase != PHASE_RUNNING) {
		begin_phase(timeline, thread, event->cpu);
		thread->is_start_known = false;
	}
}

void timeline_add_event(struct timeline *timeline, const struct sched_event *event,
			struct blocked_stack *stack)
{
	timeline->now_ns = MAX(timeline->now_ns, event->time_ns);
	switch (event->kind) {
	case EVENT_BIRTH:
	case EVENT_WAKING:
		on_wakeup(timeline, event);
		break;
	case EVENT_MIGRATE:
		on_migrate(timeline, event);
		break;
	case EVENT_SWITCH:
		on_switch(timeline, event, stack);
		break;
	case EVENT_POLL:
		on_poll(timeline, event);
		break;
	case EVENT_THROTTLE:
	case EVENT_UNTHROTTLE:
		run_queues_set_throttled(timeline->queues, event->subject.key,
					 event->kind == EVENT_THROTTLE, timeline->now_ns);
		break;
	default:
		break;
	}
}

void timeline_set_groups(struct timeline *timeline, uint64_t thread_key, const __u64 *groups,
			 size_t group_count)
{
	struct thread *thread = HASHED_FIND(timeline->live_threads, &thread_key);

	if (!thread)
		return;
	thread->are_groups_known = true;
	thread->groups.count = 0;
	for (size_t i = 0; i < group_count; i++)
		APPEND(thread->groups, groups[i]);
}

void timeline_add_gap(struct timeline *timeline, uint64_t time_ns, uint64_t dropped_events,
		      uint64_t dropped_context)
{
	if (dropped_events) {
		FOR_EACH_HASHED (thread, timeline->live_threads) {
			end_phase(timeline, thread, timeline->now_ns);
			thread->sched = (struct sched_state){};
			thread->last_wait_ns = UNKNOWN_DURATION;
		}
	}
	timeline->now_ns = MAX(timeline->now_ns, time_ns);
	run_queues_add_gap(timeline->queues, timeline->now_ns);
	timeline->counts.dropped_events += dropped_events;
	timeline->counts.dropped_context += dropped_context;
	if (dropped_events)
		emit_event(timeline,
			   (struct thread_event){ THREAD_GAP, .lost_count = dropped_events });
}

void timeline_end(struct timeline *timeline, uint64_t end_ns)
{
	timeline->now_ns = MAX(timeline->now_ns, end_ns);
	FOR_EACH_HASHED (thread, timeline->live_threads) {
		/* One that is running would have been reported if it had stopped matching. */
		thread->is_untracked &= thread->phase != PHASE_RUNNING;
		if (thread->is_untracked)
			discard_phase(timeline, thread);
		end_thread(timeline, thread);
	}
}

void timeline_add_inactive_thread(struct timeline *timeline, const struct task_info *task,
				  char state)
{
	struct thread *thread = add_thread(timeline, task, true);

	thread->state = state;
	set_initial_phase(thread, state == 'R' ? PHASE_WAITING : PHASE_SLEEPING, 0);
	end_thread(timeline, thread);
}
