#include "summary.h"

#include <inttypes.h>

#include "base/clock.h"

#include "event_printer.h"

/* The text is for reading at a glance. JSON has everything. */
constexpr int DETAILED_THREADS = 8;
constexpr int PRINTED_THREAD_LIMIT = 40;
constexpr int SHOWN_RANKS = 5;
constexpr int SHOWN_STACKS = 5;

static uint64_t get_wall_ns(const struct thread *thread)
{
	return thread->last_ns - thread->first_ns;
}

static void print_json_ranking(struct json *json, const char *key, const char *total_key,
			       const struct ranking *ranking)
{
	json_begin_array(json, key);
	FOR_EACH (rank, ranking->ranks) {
		json_begin_object(json, nullptr);
		json_chars(json, "comm", rank->task.comm, COMM_SIZE);
		json_id(json, "tid", rank->task.ids.tid);
		json_number(json, total_key, rank->total);
		json_end_object(json);
	}
	json_end_array(json);
}

static void print_json(struct report *report, const struct thread *thread,
		       const struct summary *summary)
{
	struct json *json = &report->json;

	report_begin_record(report, "summary", summary->end_ns);
	json_id(json, "tid", thread->info.ids.tid);
	json_id(json, "pid", thread->info.ids.pid);
	json_chars(json, "comm", thread->info.comm, COMM_SIZE);
	json_number(json, "wall_ns", get_wall_ns(thread));
	json_number(json, "running_ns", thread->phase_ns[PHASE_RUNNING]);
	json_number(json, "waiting_ns", thread->phase_ns[PHASE_WAITING]);
	json_number(json, "sleeping_ns", thread->phase_ns[PHASE_SLEEPING]);
	json_number(json, "uninterruptible_ns", thread->uninterruptible_ns);
	json_number(json, "unknown_ns", thread->phase_ns[PHASE_UNKNOWN]);
	json_number(json, "throttled_ns",
		    summary->measures_throttling ? thread->throttled_ns : UNKNOWN);
	json_number(json, "cgroup_throttled_ns", summary->cgroup_throttled_ns);
	json_number(json, "switches", thread->switch_count);
	json_number(json, "preemptions", thread->preemption_count);
	json_number(json, "migrations", thread->migration_count);
	print_json_ranking(json, "waited_for", "total_ns", &thread->waited_for);
	print_json_ranking(json, "woken_by", "count", &thread->woken_by);
	json_number(json, "waited_for_max_error_ns", thread->waited_for.max_error);
	json_number(json, "woken_by_max_error", thread->woken_by.max_error);
	json_begin_array(json, "worst_waits");
	for (size_t i = 0; i < WORST_WAIT_COUNT && thread->worst_waits[i].wait_ns; i++) {
		json_begin_object(json, nullptr);
		json_number(json, "wait_ns", thread->worst_waits[i].wait_ns);
		json_number(json, "time_ns", thread->worst_waits[i].end_ns);
		json_number(json, "cpu", (uint64_t)thread->worst_waits[i].cpu);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_record(json);
}

/* Starts a line of the breakdown, which the caller ends. */
static void print_share(FILE *out, const char *label, uint64_t ns, const struct thread *thread)
{
	fprintf(out, "  %-22s %9s %5.1f%%", label, format_duration(ns).text,
		get_wall_ns(thread) ? 100 * (double)ns / (double)get_wall_ns(thread) : 0);
}

static void print_part(FILE *out, const char *label, uint64_t ns, const struct thread *thread)
{
	print_share(out, label, ns, thread);
	fputc('\n', out);
}

static void print_waiting(FILE *out, const struct thread *thread)
{
	uint64_t rest_ns = thread->phase_ns[PHASE_WAITING] - thread->throttled_ns;

	print_part(out, "waiting for a CPU", thread->phase_ns[PHASE_WAITING], thread);
	if (thread->throttled_ns)
		print_part(out, "  throttled by quota", thread->throttled_ns, thread);
	for (size_t i = 0; i < MIN(thread->waited_for.ranks.count, SHOWN_RANKS); i++) {
		const struct rank *rank = &thread->waited_for.ranks.items[i];

		print_share(out, rank->task.ids.tid ? "  behind" : "  on an idle CPU", rank->total,
			    thread);
		if (rank->task.ids.tid) {
			fputs("  ", out);
			print_task(out, &rank->task);
		}
		fputc('\n', out);
		rest_ns -= rank->total;
	}
	if (rest_ns && thread->waited_for.sum)
		print_part(out, "  behind others", rest_ns, thread);
	if (thread->waited_for.max_error)
		fprintf(out, "    (over %d tasks: each may be short by %s)\n", RANKING_LIMIT,
			format_duration(thread->waited_for.max_error).text);
}

static void print_wakers_and_worst(const struct report *report, const struct thread *thread)
{
	FILE *out = report->out;
	uint64_t other_count = thread->woken_by.sum;
	size_t i;

	for (i = 0; i < MIN(thread->woken_by.ranks.count, SHOWN_RANKS); i++) {
		fputs(i ? ", " : "  woken by     ", out);
		print_task(out, &thread->woken_by.ranks.items[i].task);
		fprintf(out, " x%" PRIu64, thread->woken_by.ranks.items[i].total);
		other_count -= thread->woken_by.ranks.items[i].total;
	}
	if (other_count)
		fprintf(out, "%sothers x%" PRIu64, i ? ", " : "  woken by     ", other_count);
	if (thread->woken_by.max_error)
		fprintf(out, " (over %d tasks: each may be short by %" PRIu64 ")", RANKING_LIMIT,
			thread->woken_by.max_error);
	fputs(thread->woken_by.sum ? "\n" : "", out);
	for (i = 0; i < WORST_WAIT_COUNT && thread->worst_waits[i].wait_ns; i++) {
		const struct worst_wait *wait = &thread->worst_waits[i];
		uint64_t unix_ns = report_get_unix_ns(report, wait->end_ns);

		fprintf(out, "  %-12s %s on CPU %d, until %s.%06u\n", i ? "" : "worst waits",
			format_duration(wait->wait_ns).text, wait->cpu,
			format_time_of_day(unix_ns).text,
			(unsigned)(unix_ns % SECOND / MICROSECOND));
	}
}

static void print_breakdown(const struct report *report, const struct thread *thread)
{
	FILE *out = report->out;

	fprintf(out,
		"\nThread %s (%s): %s, %" PRIu64 " switches (%" PRIu64 " preempted), %" PRIu64
		" migrations\n",
		format_id(thread->info.ids.tid).text, format_comm(thread->info.comm).text,
		format_duration(get_wall_ns(thread)).text, thread->switch_count,
		thread->preemption_count, thread->migration_count);
	print_part(out, "running", thread->phase_ns[PHASE_RUNNING], thread);
	print_waiting(out, thread);
	print_part(out, "sleeping", thread->phase_ns[PHASE_SLEEPING], thread);
	if (thread->uninterruptible_ns)
		print_part(out, "  uninterruptible", thread->uninterruptible_ns, thread);
	if (thread->phase_ns[PHASE_UNKNOWN])
		print_part(out, "unknown", thread->phase_ns[PHASE_UNKNOWN], thread);
	print_wakers_and_worst(report, thread);
}

static void print_table_row(FILE *out, const char *tid, const char *name,
			    const struct thread *thread)
{
	const uint64_t times[] = {
		get_wall_ns(thread),
		thread->phase_ns[PHASE_RUNNING],
		thread->phase_ns[PHASE_WAITING],
		thread->phase_ns[PHASE_SLEEPING],
		thread->phase_ns[PHASE_UNKNOWN],
		thread->worst_waits[0].wait_ns,
	};

	fprintf(out, "%7s %-16s", tid, name);
	for (size_t i = 0; i < countof(times); i++)
		fprintf(out, " %9s", times[i] ? format_duration(times[i]).text : "0");
	fprintf(out, " %9" PRIu64 "\n", thread->switch_count);
}

static void print_overview(FILE *out, const thread_list *threads)
{
	struct thread *all = NEW(struct thread);

	fprintf(out, "\n%7s %-16s %9s %9s %9s %9s %9s %9s %9s\n", "TID", "NAME", "WALL", "RUNNING",
		"WAITING", "SLEEPING", "UNKNOWN", "MAX WAIT", "SWITCHES");
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread *thread = threads->items[i];

		if (i < PRINTED_THREAD_LIMIT)
			print_table_row(out, format_id(thread->info.ids.tid).text,
					format_comm(thread->info.comm).text, thread);
		all->last_ns += get_wall_ns(thread);
		all->switch_count += thread->switch_count;
		thread_add_wait(all, thread->worst_waits[0]);
		for (size_t phase = 0; phase < PHASE_COUNT; phase++)
			all->phase_ns[phase] += thread->phase_ns[phase];
	}

	if (threads->count > PRINTED_THREAD_LIMIT)
		fprintf(out, "%7s %zu more threads, which --json lists\n", "...",
			threads->count - PRINTED_THREAD_LIMIT);

	AUTO_FREE char *count = format_string("%zu threads", threads->count);
	print_table_row(out, "all", count, all);
	thread_free(all);
}

static void print_stacks(struct report *report, const struct summary *summary)
{
	uint64_t stack_count = 0, omitted_ns = 0;

	stack_table_sort(summary->stacks);
	FOR_EACH_HASHED (stack, summary->stacks->stacks) {
		if (!stack->sleep_count)
			continue;
		if (report->as_json) {
			report_begin_record(report, "blocked", summary->end_ns);
			json_number(&report->json, "count", stack->sleep_count);
			json_number(&report->json, "total_ns", stack->total_ns);
			print_stack(report, stack);
			json_end_record(&report->json);
		} else if (++stack_count <= SHOWN_STACKS) {
			fprintf(report->out, "\nBlocked %s in %" PRIu64 " sleeps at:\n",
				format_duration(stack->total_ns).text, stack->sleep_count);
			print_stack(report, stack);
		} else {
			omitted_ns += stack->total_ns;
		}
	}
	if (stack_count > SHOWN_STACKS)
		fprintf(report->out,
			"\nBlocked %s at %" PRIu64 " more stacks, which --json lists.\n",
			format_duration(omitted_ns).text, stack_count - SHOWN_STACKS);
}

static int compare_waiting_descending(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return COMPARE(b->phase_ns[PHASE_WAITING], a->phase_ns[PHASE_WAITING])
		       ?: COMPARE(a->info.ids.tid, b->info.ids.tid);
}

void summary_print(struct report *report, const struct summary *summary)
{
	thread_list *threads = summary->threads;
	uint64_t cgroup_ns = summary->cgroup_throttled_ns;

	SORT(*threads, compare_waiting_descending);
	if (!report->as_json && threads->count == 0)
		fputs("\nNo thread was seen.\n", report->out);
	if (!report->as_json && threads->count > 1)
		print_overview(report->out, threads);

	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = threads->items[i];

		ranking_sort(&thread->waited_for);
		ranking_sort(&thread->woken_by);
		if (report->as_json)
			print_json(report, thread, summary);
		else if (i == 0 || (i < DETAILED_THREADS && thread->phase_ns[PHASE_WAITING]))
			print_breakdown(report, thread);
	}
	if (!report->as_json && cgroup_ns && cgroup_ns != UNKNOWN)
		fprintf(report->out,
			"\nThe cgroup was throttled by its CPU quota for %s, by its own cpu.stat.\n"
			"Without kprobes that cannot be told from contention above.\n",
			format_duration(cgroup_ns).text);
	print_stacks(report, summary);
}
