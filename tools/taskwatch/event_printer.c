#include "event_printer.h"

#include "base/clock.h"

constexpr int TIME_WIDTH = 15;
constexpr int COLUMN_WIDTH = 10;

void print_event_header(FILE *out, bool with_time)
{
	if (with_time)
		fprintf(out, "%-*s ", TIME_WIDTH, "TIME");
	fprintf(out, "[%5s]S:%3s:%*s:%*s:EVENT\n", "TID", "CPU", COLUMN_WIDTH, "WAIT(us)",
		COLUMN_WIDTH, "RAN(us)");
}

void print_stack(struct report *report, const struct blocked_stack *stack)
{
	if (report->as_json)
		json_strings(&report->json, "stack", &stack->frames);
	else
		print_frames(report->out, &stack->frames);
}

void print_task(FILE *out, const struct task_info *task)
{
	fputs_unlocked(format_comm(task->comm).text, out);
	if (task->ids.tid & ID_HIDDEN)
		return;
	putc_unlocked('[', out);
	print_number(out, task->ids.tid, 0);
	putc_unlocked(']', out);
}

static const struct blocked_stack *get_stack(const struct thread_event *event)
{
	return event->thread && event->kind == THREAD_OFF_CPU ? event->thread->blocked_at : nullptr;
}

static void print_json(struct report *report, const struct thread_event *event)
{
	static const struct {
		const char *event, *duration;
	} names[] = {
		[THREAD_WAKING] = { "waking", "slept_ns" },
		[THREAD_MIGRATE] = { "migrate" },
		[THREAD_ON_CPU] = { "on_cpu", "wait_ns" },
		[THREAD_OFF_CPU] = { "off_cpu", "ran_ns" },
		[THREAD_EXIT] = { "exit" },
		[THREAD_GAP] = { "gap" },
	};
	struct json *json = &report->json;

	report_begin_record(report, "event", event->time_ns);
	json_string(json, "event", names[event->kind].event);
	json_id(json, "tid", event->thread ? event->thread->info.ids.tid : ID_HIDDEN);
	json_number(json, "cpu", event->thread ? (uint64_t)event->cpu : UNKNOWN);
	if (names[event->kind].duration)
		json_number(json, names[event->kind].duration, event->duration_ns);
	if (event->kind == THREAD_GAP)
		json_number(json, "lost", event->lost_count);
	if (event->kind == THREAD_MIGRATE)
		json_number(json, "dest_cpu", (uint64_t)event->other_cpu);
	if (event->kind == THREAD_OFF_CPU) {
		json_chars(json, "state", &event->state, 1);
		json_bool(json, "preempted", event->state == 'R');
	}
	if (event->other_task) {
		json_id(json, "by_tid", event->other_task->ids.tid);
		json_chars(json, "by_comm", event->other_task->comm, COMM_SIZE);
	}
	if (get_stack(event))
		print_stack(report, get_stack(event));
	json_end_record(json);
}

static void print_time(FILE *out, uint64_t unix_ns)
{
	/* localtime is too slow for each of a million lines. */
	static struct phrase time_of_day;
	static uint64_t second;

	if (second != unix_ns / SECOND)
		time_of_day = format_time_of_day(unix_ns);
	second = unix_ns / SECOND;
	fprintf(out, "%s.%06u ", time_of_day.text, (unsigned)(unix_ns % SECOND / MICROSECOND));
}

static void print_column(FILE *out, uint64_t value, int width, const char *after)
{
	if (value == UNKNOWN)
		fprintf(out, "%*s", width, "-");
	else
		print_number(out, value, width);
	fputs_unlocked(after, out);
}

static uint64_t get_microseconds(uint64_t ns)
{
	return ns == UNKNOWN ? UNKNOWN : ns / MICROSECOND;
}

static void print_columns(FILE *out, const struct thread_event *event)
{
	uint64_t tid = UNKNOWN, cpu = UNKNOWN, wait_ns = UNKNOWN, ran_ns = UNKNOWN;

	if (event->thread) {
		tid = event->thread->info.ids.tid & ID_HIDDEN ? UNKNOWN
							      : event->thread->info.ids.tid;
		cpu = (uint64_t)event->cpu;
	}
	if (event->thread && event->kind != THREAD_GAP) {
		bool is_off_cpu = event->kind == THREAD_OFF_CPU;

		wait_ns = is_off_cpu ? event->thread->last_wait_ns : event->duration_ns;
		ran_ns = is_off_cpu ? event->duration_ns : 0;
	}
	putc_unlocked('[', out);
	print_column(out, tid, 5, "]S:");
	print_column(out, cpu, 3, ":");
	print_column(out, get_microseconds(wait_ns), COLUMN_WIDTH, ":");
	print_column(out, get_microseconds(ran_ns), COLUMN_WIDTH, ":");
}

static void print_text(struct report *report, const struct thread_event *event)
{
	static const char *const phrases[] = {
		[THREAD_WAKING] = "waking by ",
		[THREAD_MIGRATE] = "migrate ->",
		[THREAD_ON_CPU] = "on cpu after ",
		[THREAD_OFF_CPU] = "off cpu:",
		[THREAD_EXIT] = "exit",
		[THREAD_GAP] = "gap, events lost: ",
	};
	FILE *out = report->out;

	print_columns(out, event);
	fputs_unlocked(phrases[event->kind], out);
	if (event->kind == THREAD_MIGRATE)
		print_number(out, (uint64_t)event->other_cpu, 0);
	if (event->kind == THREAD_GAP)
		print_number(out, event->lost_count, 0);
	if (event->kind == THREAD_OFF_CPU) {
		fputs_unlocked(get_state_name(event->state), out);
		fputs_unlocked(event->state == 'R' ? " preempted by " : " to ", out);
	}
	if (event->other_task)
		print_task(out, event->other_task);
	putc_unlocked('\n', out);
	if (get_stack(event))
		print_stack(report, get_stack(event));
}

void print_event(struct report *report, const struct thread_event *event, bool with_time)
{
	if (report->as_json) {
		print_json(report, event);
		return;
	}
	if (with_time)
		print_time(report->out, report_get_unix_ns(report, event->time_ns));
	print_text(report, event);
}
