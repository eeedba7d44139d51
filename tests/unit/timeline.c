#include "testing.h"

#include "base/clock.h"
#include "sched/timeline.h"

constexpr uint64_t START_NS = 1000;
constexpr uint32_t THREAD_COUNT = 3;
/* Tasks from this TID on are not traced. */
constexpr uint32_t UNTRACED = 100000;

struct observed {
	uint64_t latest_ns, gap_ns, event_count;
	uint64_t last_duration_ns;
};

static void observe_event(const struct thread_event *event, void *context)
{
	struct observed *observed = context;

	assert_true(event->time_ns >= observed->latest_ns);
	observed->latest_ns = event->time_ns;
	observed->last_duration_ns = event->duration_ns;
	observed->event_count += event->kind != THREAD_GAP;
	if (event->kind == THREAD_GAP && !event->thread)
		observed->gap_ns = event->time_ns;
	else if (event->duration_ns != UNKNOWN_DURATION)
		assert_true(event->time_ns - event->duration_ns >= observed->gap_ns);
}

static struct observed observed;

static void free_timeline(struct timeline *const *timeline)
{
	timeline_free(*timeline);
}

static struct timeline *new_timeline(void)
{
	observed = (struct observed){};
	return timeline_new(START_NS, true,
			    (struct timeline_observer){ observe_event, nullptr, &observed });
}

#define TIMELINE(name) [[gnu::cleanup(free_timeline)]] struct timeline *name = new_timeline()

static struct task_info make_task(uint32_t tid)
{
	return (struct task_info){ UINT64_C(0x1000) * tid, { tid, tid }, "task" };
}

/* All times in these helpers count from START_NS. */
static struct sched_event make_switch(uint64_t ns, uint16_t cpu, uint32_t from, uint16_t state,
				      uint32_t to)
{
	uint8_t flags = (from < UNTRACED ? SUBJECT_TRACED : 0) | (to < UNTRACED ? OTHER_TRACED : 0);

	return (struct sched_event){ START_NS + ns, cpu,   .state = state,
				     EVENT_SWITCH,  flags, make_task(from),
				     make_task(to) };
}

static struct sched_event make_event(uint64_t ns, uint8_t kind, uint32_t tid, uint16_t other_cpu)
{
	return (struct sched_event){ START_NS + ns,
				     .other_cpu = other_cpu,
				     kind == EVENT_BIRTH ? 0 : STATE_INTERRUPTIBLE,
				     kind,
				     SUBJECT_TRACED,
				     make_task(tid),
				     make_task(UNTRACED) };
}

static void add(struct timeline *timeline, struct sched_event event)
{
	timeline_add_event(timeline, &event, nullptr);
}

static const struct thread *get_thread(struct timeline *timeline, size_t index)
{
	assert_true(index < timeline_get_threads(timeline)->count);
	return timeline_get_threads(timeline)->items[index];
}

/* Returns the first thread. */
static const struct thread *end_timeline(struct timeline *timeline, uint64_t ns)
{
	timeline_end(timeline, START_NS + ns);
	return get_thread(timeline, 0);
}

/* What a simulated thread really did. */
struct expected_thread {
	enum phase phase;
	uint16_t cpu;
	bool is_woken_early, is_preempted;
	uint64_t unpaired_count, since_ns, phase_ns[PHASE_COUNT];
};

static void set_phase(struct expected_thread *thread, enum phase phase, uint64_t ns)
{
	thread->phase_ns[thread->phase] += ns - thread->since_ns;
	thread->phase = phase;
	thread->since_ns = ns;
}

/* One step of a thread, in any of the orders that kernels produce. Each has CPUs of its own. */
static void simulate_step(struct timeline *timeline, struct expected_thread *thread, uint32_t tid,
			  uint64_t ns, uint64_t *seed)
{
	uint64_t choice = random_below(seed, 5);

	if (thread->phase != PHASE_RUNNING && choice == 0) {
		/* Several migrations, before or after the wake-up, perhaps back to the start. */
		thread->cpu = (uint16_t)(2 * tid + !(thread->cpu & 1));
		add(timeline, make_event(ns, EVENT_MIGRATE, tid, thread->cpu));
	} else if (thread->phase == PHASE_SLEEPING ||
		   (choice == 1 && (thread->phase == PHASE_RUNNING || thread->is_preempted))) {
		/* Also of a thread that is on its CPU, or was preempted on its way to sleep. */
		add(timeline, make_event(ns, EVENT_WAKING, tid, thread->cpu));
		thread->is_woken_early = thread->phase != PHASE_SLEEPING;
		if (thread->phase == PHASE_SLEEPING)
			set_phase(thread, PHASE_WAITING, ns);
	} else if (thread->phase == PHASE_WAITING) {
		add(timeline, make_switch(ns, thread->cpu, UNTRACED, 0, tid));
		set_phase(thread, PHASE_RUNNING, ns);
	} else if (choice == 2) {
		/* A sleep that no wake-up follows: that came just before, or was not reported. */
		add(timeline, make_switch(ns, thread->cpu, tid,
					  thread->is_woken_early && ns % 2 ? STATE_WAKING
									   : STATE_INTERRUPTIBLE,
					  UNTRACED));
		set_phase(thread, thread->is_woken_early ? PHASE_WAITING : PHASE_UNKNOWN, ns);
		thread->unpaired_count += !thread->is_woken_early;
		thread->is_woken_early = false;
		add(timeline, make_switch(ns + 1, thread->cpu, UNTRACED, 0, tid));
		set_phase(thread, PHASE_RUNNING, ns + 1);
	} else {
		thread->is_preempted = choice != 3;
		add(timeline,
		    make_switch(ns, thread->cpu, tid,
				thread->is_preempted ? 0 : STATE_INTERRUPTIBLE, UNTRACED));
		set_phase(thread, thread->is_preempted ? PHASE_WAITING : PHASE_SLEEPING, ns);
	}
}

TEST(the_breakdown_is_exact_in_every_order_that_kernels_produce)
{
	uint64_t seed = 6;

	for (int round = 0; round < 300; round++) {
		struct expected_thread expected[THREAD_COUNT + 1] = {};
		TIMELINE(timeline);
		uint64_t ns = 0;

		for (uint32_t tid = 1; tid <= THREAD_COUNT; tid++) {
			expected[tid] =
				(struct expected_thread){ PHASE_WAITING, (uint16_t)(2 * tid) };
			add(timeline, make_event(0, EVENT_BIRTH, tid, expected[tid].cpu));
		}
		for (int i = 0; i < 300; i++) {
			uint32_t tid = 1 + (uint32_t)random_below(&seed, THREAD_COUNT);

			ns += 2 + random_below(&seed, 50);
			simulate_step(timeline, &expected[tid], tid, ns, &seed);
		}
		end_timeline(timeline, ns += 5);
		assert_int_equal(timeline_get_counts(timeline)->unpaired,
				 expected[1].unpaired_count + expected[2].unpaired_count +
					 expected[3].unpaired_count);
		FOR_EACH (thread, *timeline_get_threads(timeline)) {
			struct expected_thread *same = &expected[(*thread)->info.ids.tid];

			set_phase(same, PHASE_UNKNOWN, ns);
			assert_memory_equal((*thread)->phase_ns, same->phase_ns,
					    sizeof(same->phase_ns));
		}
	}
}

static struct sched_event make_random_event(uint64_t time_ns, uint64_t *seed)
{
	struct sched_event event = { time_ns };

	event.kind = (uint8_t)random_below(seed, EVENT_GROUPS + 1);
	event.flags = (uint8_t)random_below(seed, 2 * SWITCH_IN_MISSED);
	event.cpu = (uint16_t)random_below(seed, 3);
	event.other_cpu = (uint16_t)random_below(seed, 3);
	event.state = (uint16_t)(1 << random_below(seed, 12) >> 1);
	event.subject = make_task(1 + (uint32_t)random_below(seed, THREAD_COUNT));
	event.other = make_task(1 + (uint32_t)random_below(seed, THREAD_COUNT));
	event.subject.ids.tid += random_below(seed, 50) == 0;
	return event;
}

TEST(any_events_at_all_add_up_and_no_duration_spans_a_gap)
{
	uint64_t seed = 7;

	for (int round = 0; round < 500; round++) {
		TIMELINE(timeline);
		uint64_t time_ns = START_NS, dropped_count = 0;

		for (int i = 0; i < 200; i++) {
			struct sched_event event =
				make_random_event(time_ns += random_below(&seed, 50), &seed);

			if (random_below(&seed, 20) == 0) {
				dropped_count += time_ns % 2;
				timeline_add_gap(timeline, time_ns, time_ns % 2, 1);
			}
			if (event.kind == EVENT_GROUPS)
				timeline_set_groups(timeline, event.subject.key, &event.other.key,
						    1);
			add(timeline, event);
		}
		timeline_end(timeline, time_ns);
		assert_int_equal(timeline_get_counts(timeline)->dropped_events, dropped_count);
		assert_int_equal(timeline_get_counts(timeline)->events, observed.event_count);
		FOR_EACH (entry, *timeline_get_threads(timeline)) {
			const struct thread *thread = *entry;
			uint64_t sum = 0;

			for (size_t phase = 0; phase < PHASE_COUNT; phase++)
				sum += thread->phase_ns[phase];
			assert_int_equal(sum, thread->last_ns - thread->first_ns);
			assert_true(thread->throttled_ns + thread->waited_for.sum <=
				    thread->phase_ns[PHASE_WAITING]);
		}
	}
}

TEST(a_wait_is_attributed_to_each_task_that_ran_except_while_throttled)
{
	TIMELINE(timeline);

	add(timeline, make_event(0, EVENT_BIRTH, 1, 0));
	add(timeline, make_switch(100, 0, UNTRACED, 0, UNTRACED + 1));
	add(timeline, make_event(150, EVENT_THROTTLE, 7, 0));
	add(timeline, make_event(160, EVENT_THROTTLE, 8, 0));
	add(timeline, make_event(400, EVENT_UNTHROTTLE, 7, 0));
	timeline_set_groups(timeline, make_task(1).key, (__u64[]){ 0x5000, 0x7000 }, 2);
	add(timeline, make_switch(430, 0, UNTRACED + 1, 0, 1));
	assert_int_equal(observed.last_duration_ns, 430);

	const struct thread *thread = end_timeline(timeline, 500);
	assert_int_equal(thread->throttled_ns, 250);
	assert_int_equal(thread->waited_for.ranks.items[0].total, 100);
	assert_int_equal(thread->waited_for.ranks.items[1].task.ids.tid, UNTRACED + 1);
	assert_int_equal(thread->waited_for.ranks.items[1].total, 80);
}

TEST(a_thread_that_migrates_while_it_waits_is_throttled_by_its_new_cpus_group)
{
	TIMELINE(timeline);

	add(timeline, make_event(0, EVENT_BIRTH, 1, 0));
	timeline_set_groups(timeline, make_task(1).key, &(__u64){ 0x5000 }, 1);
	add(timeline, make_event(100, EVENT_MIGRATE, 1, 1));
	add(timeline, make_event(200, EVENT_THROTTLE, 7, 0));
	for (uint32_t turn = 0; turn < 1000; turn++)
		add(timeline,
		    make_switch(201 + turn, 1, UNTRACED + turn % 2, 0, UNTRACED + 1 - turn % 2));
	add(timeline, make_event(1300, EVENT_UNTHROTTLE, 7, 0));
	timeline_set_groups(timeline, make_task(1).key, &(__u64){ 0x7000 }, 1);
	add(timeline, make_switch(1400, 1, UNTRACED, 0, 1));

	const struct thread *thread = end_timeline(timeline, 1500);
	assert_int_equal(thread->throttled_ns, 1100);
	assert_int_equal(thread->waited_for.ranks.count, 1);
	assert_int_equal(thread->waited_for.ranks.items[0].total, 300);
}

TEST(a_long_wait_counts_every_throttled_period_of_nested_groups_once)
{
	TIMELINE(timeline);
	constexpr uint64_t PERIOD_NS = 100 * MILLISECOND;
	constexpr uint64_t PERIOD_COUNT = 2000;

	add(timeline, make_event(0, EVENT_BIRTH, 1, 0));
	timeline_set_groups(timeline, make_task(1).key, (__u64[]){ 0x5000, 0x7000 }, 2);
	for (uint64_t ns = 0; ns < PERIOD_COUNT * PERIOD_NS; ns += PERIOD_NS) {
		add(timeline, make_event(ns + 10, EVENT_THROTTLE, 7, 0));
		add(timeline, make_event(ns + 20, EVENT_THROTTLE, 5, 0));
		add(timeline, make_event(ns + 30, EVENT_UNTHROTTLE, 7, 0));
		add(timeline, make_event(ns + 50, EVENT_UNTHROTTLE, 5, 0));
	}
	add(timeline, make_switch(PERIOD_COUNT * PERIOD_NS, 0, UNTRACED, 0, 1));
	assert_int_equal(end_timeline(timeline, 0)->throttled_ns, PERIOD_COUNT * 40);
}

/*
 * `task_count` threads take random turns on one CPU, and all others wait meanwhile. So each waits
 * for every other one for exactly as long as that ran. Threads 1 and 2 run the most.
 */
static void check_crowded_cpu(uint32_t task_count, uint32_t switch_count, uint64_t seed)
{
	TIMELINE(timeline);
	AUTO_FREE uint64_t *ran_ns = allocate_zeroed(task_count + 1, sizeof(*ran_ns));
	uint32_t running = UNTRACED;
	uint64_t ns = 0, rank_count = 0;

	for (uint32_t tid = 1; tid <= task_count; tid++)
		add(timeline, make_event(0, EVENT_BIRTH, tid, 0));
	for (uint32_t i = 0; i < switch_count; i++) {
		uint32_t next = 1 + (uint32_t)random_below(&seed, i % 8 ? task_count : 2);
		uint64_t duration_ns = 500 + random_below(&seed, 1000);

		if (next != running)
			add(timeline, make_switch(ns, 0, running, 0, next));
		running = next;
		ran_ns[running] += duration_ns;
		ns += duration_ns;
	}
	add(timeline, make_switch(ns, 0, running, 0, UNTRACED));
	end_timeline(timeline, ns);

	FOR_EACH (thread, *timeline_get_threads(timeline)) {
		const struct ranking *ranking = &(*thread)->waited_for;
		uint32_t tid = (*thread)->info.ids.tid, large_count = 0;

		assert_int_equal(ranking->sum, ns - ran_ns[tid]);
		assert_true(ranking->max_error <= (task_count <= 256 ? 0 : ranking->sum / 128));
		FOR_EACH (rank, ranking->ranks) {
			assert_int_not_equal(rank->task.ids.tid, tid);
			assert_in_range(ran_ns[rank->task.ids.tid], rank->total,
					rank->total + ranking->max_error);
			large_count += rank->task.ids.tid <= 2;
		}
		assert_int_equal(large_count, tid <= 2 ? 1 : 2);
		rank_count += ranking->ranks.count;
	}
	/* Memory and output must not be quadratic either. */
	assert_true(task_count < 1000 || rank_count < 64 * task_count);
}

TEST(every_interval_on_a_crowded_cpu_is_attributed_within_the_error_bound)
{
	check_crowded_cpu(5, 3000, 1);
	check_crowded_cpu(256, 10000, 2);
	check_crowded_cpu(400, 10000, 3);
	/* A step for each waiter at each switch would be 600 million steps. */
	check_crowded_cpu(20000, 30000, 4);
}

TEST(an_interval_whose_start_was_not_reported_is_unknown_and_no_wait)
{
	for (int ends_in_switch = 0; ends_in_switch < 2; ends_in_switch++) {
		TIMELINE(timeline);

		add(timeline, make_switch(100, 0, 1, 0, UNTRACED));
		add(timeline, ends_in_switch ? make_switch(900, 0, 1, STATE_INTERRUPTIBLE, UNTRACED)
					     : make_event(900, EVENT_POLL, 1, 0));

		const struct thread *thread = end_timeline(timeline, 1000);
		assert_int_equal(timeline_get_counts(timeline)->unpaired, 1);
		assert_int_equal(thread->phase_ns[PHASE_UNKNOWN], 800);
		assert_int_equal(thread->phase_ns[PHASE_RUNNING], ends_in_switch ? 100 : 200);
		assert_int_equal(thread->waited_for.ranks.count, 0);
	}
}

TEST(a_missed_switch_in_is_found_at_a_first_event_and_delays_no_waiter)
{
	TIMELINE(timeline);
	struct sched_event event = make_switch(700, 0, 2, STATE_INTERRUPTIBLE, 1);

	event.flags |= SWITCH_IN_MISSED;
	add(timeline, make_event(100, EVENT_WAKING, 1, 0));
	add(timeline, event);

	const struct thread *waiter = end_timeline(timeline, 1000);
	assert_int_equal(timeline_get_counts(timeline)->unpaired, 1);
	assert_int_equal(get_thread(timeline, 1)->phase_ns[PHASE_UNKNOWN], 700);
	assert_int_equal(waiter->phase_ns[PHASE_WAITING], 600);
	assert_int_equal(waiter->waited_for.sum, 0);
}

TEST(a_wakeup_that_finds_a_thread_runnable_is_no_birth)
{
	TIMELINE(timeline);
	struct sched_event event = make_event(400, EVENT_WAKING, 1, 0);

	event.state = 0;
	add(timeline, event);
	assert_int_equal(end_timeline(timeline, 1000)->first_ns, START_NS);
}

TEST(tasks_that_reuse_an_address_and_a_tid_stay_apart)
{
	TIMELINE(timeline);

	add(timeline, make_event(0, EVENT_BIRTH, 1, 1));
	for (uint64_t ns = 100; ns <= 300; ns += 100) {
		struct sched_event wakeup = make_event(ns + 20, EVENT_WAKING, 1, 1);

		wakeup.other = make_task(2);
		add(timeline, make_event(ns, EVENT_BIRTH, 2, 0));
		add(timeline, make_switch(ns + 10, 0, UNTRACED, 0, 2));
		add(timeline, wakeup);
		/* The second one's exit is missed. */
		if (ns != 200)
			add(timeline, make_switch(ns + 30, 0, 2, STATE_DEAD, UNTRACED));
	}
	assert_int_equal(end_timeline(timeline, 1000)->woken_by.ranks.count, 1 + 3);
	assert_int_equal(timeline_get_threads(timeline)->count, 1 + 3);
	for (size_t index = 1; index <= 3; index++)
		assert_int_equal(get_thread(timeline, index)->phase_ns[PHASE_RUNNING],
				 index == 2 ? 0 : 20);
}

TEST(exec_by_a_non_leader_keeps_both_threads)
{
	TIMELINE(timeline);
	struct sched_event event = make_switch(100, 0, 1, STATE_INTERRUPTIBLE, 2);

	event.other.ids.pid = 1;
	add(timeline, event);
	/* Then the two have exchanged their TIDs. */
	event = make_switch(300, 0, 2, 0, 1);
	event.subject.ids = (struct ids){ 1, 1 };
	event.other.ids = (struct ids){ 2, 1 };
	add(timeline, event);

	assert_int_equal(end_timeline(timeline, 1000)->info.ids.tid, 1);
	assert_int_equal(timeline_get_threads(timeline)->count, 2);
	assert_int_equal(get_thread(timeline, 1)->info.ids.tid, 1);
	assert_int_equal(get_thread(timeline, 1)->phase_ns[PHASE_RUNNING], 200);
}

TEST(a_thread_that_stops_matching_ends_at_its_switch_out)
{
	TIMELINE(timeline);
	struct sched_event event = make_switch(300, 0, 1, STATE_INTERRUPTIBLE, 2);

	event.flags = OTHER_TRACED;
	add(timeline, make_switch(100, 0, UNTRACED, 0, 1));
	add(timeline, event);

	const struct thread *thread = end_timeline(timeline, 1000);
	assert_int_equal(thread->phase_ns[PHASE_RUNNING], 200);
	assert_int_equal(thread->last_ns, START_NS + 300);
	assert_int_equal(get_thread(timeline, 1)->first_ns, START_NS + 300);
}

TEST(an_untracked_thread_is_a_loss_only_if_its_exit_is_not_seen)
{
	TIMELINE(timeline);

	for (uint32_t tid = 1; tid <= 2; tid++) {
		struct sched_event event =
			make_switch(100, (uint16_t)tid, tid,
				    tid == 1 ? STATE_INTERRUPTIBLE : STATE_DEAD, UNTRACED);

		event.flags |= SUBJECT_UNTRACKED;
		add(timeline, event);
	}
	assert_int_equal(end_timeline(timeline, 1000)->phase_ns[PHASE_UNKNOWN], 900);
	assert_int_equal(timeline_get_counts(timeline)->untracked, 1);
}

TEST(raw_states_get_the_letters_of_ps)
{
	static const uint32_t states[] = { 0,    1,    0x2001, 2,     0x102,  0x104, 8,
					   0x90, 0xa0, 0x40,   0x402, 0x1000, 0x8000 };
	char letters[countof(states) + 1] = "";

	for (size_t i = 0; i < countof(states); i++)
		letters[i] = get_state_letter(states[i]);
	assert_string_equal(letters, "RSSDDTtXZPIDD");
}

RUN_TESTS(CASE(the_breakdown_is_exact_in_every_order_that_kernels_produce),
	  CASE(any_events_at_all_add_up_and_no_duration_spans_a_gap),
	  CASE(a_wait_is_attributed_to_each_task_that_ran_except_while_throttled),
	  CASE(a_thread_that_migrates_while_it_waits_is_throttled_by_its_new_cpus_group),
	  CASE(a_long_wait_counts_every_throttled_period_of_nested_groups_once),
	  CASE(every_interval_on_a_crowded_cpu_is_attributed_within_the_error_bound),
	  CASE(an_interval_whose_start_was_not_reported_is_unknown_and_no_wait),
	  CASE(a_missed_switch_in_is_found_at_a_first_event_and_delays_no_waiter),
	  CASE(a_wakeup_that_finds_a_thread_runnable_is_no_birth),
	  CASE(tasks_that_reuse_an_address_and_a_tid_stay_apart),
	  CASE(exec_by_a_non_leader_keeps_both_threads),
	  CASE(a_thread_that_stops_matching_ends_at_its_switch_out),
	  CASE(an_untracked_thread_is_a_loss_only_if_its_exit_is_not_seen),
	  CASE(raw_states_get_the_letters_of_ps))
