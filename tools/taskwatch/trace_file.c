#include "trace_file.h"

#include "base/clock.h"
#include "report/json.h"
#include "report/output.h"
#include "system/tasks.h"

/* The CPUs are drawn as the threads of one process, under numbers that no task can have. */
constexpr int CPUS_PID = TASK_ID_LIMIT + 1;

struct track {
	struct ids key;
	char comm[COMM_SIZE];
	/* The arrow that ends where this thread next runs, or 0. */
	uint64_t arrow;
	UT_hash_handle hh;
};

struct trace_file {
	struct output output;
	struct json json;
	uint64_t start_ns; /* 0 until it has begun */
	uint64_t arrows;
	struct track *tracks;
};

struct trace_file *trace_file_open(const char *path)
{
	struct trace_file *trace = NEW(struct trace_file);

	if (!output_open(&trace->output, path)) {
		free(trace);
		return nullptr;
	}
	trace->json.stream = trace->output.stream;
	return trace;
}

void trace_file_begin(struct trace_file *trace, uint64_t start_ns)
{
	trace->start_ns = start_ns;
	output_begin(&trace->output);
	json_begin_object(&trace->json, nullptr);
	json_string(&trace->json, "displayTimeUnit", "ns");
	json_begin_array(&trace->json, "traceEvents");
}

static struct track *get_task_track(struct trace_file *trace, const struct task_info *task)
{
	struct ids ids = task->ids;

	/* Viewers take IDs as signed, so one of a hidden task is moved up past the CPUs instead. */
	if (ids.tid & ID_HIDDEN)
		ids = (struct ids){ ids.tid - ID_HIDDEN + 2 * CPUS_PID,
				    ids.pid - ID_HIDDEN + 2 * CPUS_PID };

	struct track *track = HASHED_ENSURE(trace->tracks, &ids);
	memcpy(track->comm, task->comm, COMM_SIZE);
	return track;
}

static struct track *get_cpu_track(struct trace_file *trace, int cpu)
{
	struct ids ids = { CPUS_PID + 1 + (uint32_t)cpu, CPUS_PID };
	struct track *track = HASHED_ENSURE(trace->tracks, &ids);

	if (!track->comm[0])
		snprintf(track->comm, COMM_SIZE, "CPU %d", cpu);
	return track;
}

static void print_microseconds(struct json *json, const char *key, uint64_t ns)
{
	json_number(json, key, ns / MICROSECOND);
	putc_unlocked('.', json->stream);
	for (uint64_t unit = 100; unit; unit /= 10)
		putc_unlocked((int)('0' + ns / unit % 10), json->stream);
}

static void begin_event(struct trace_file *trace, const char *type, const struct track *track,
			const char *name, uint64_t time_ns)
{
	struct json *json = &trace->json;

	json_begin_object(json, nullptr);
	json_string(json, "ph", type);
	json_string(json, "cat", "sched");
	json_string(json, "name", name);
	json_number(json, "pid", track->key.pid);
	json_number(json, "tid", track->key.tid);
	print_microseconds(json, "ts", time_ns - trace->start_ns);
}

static void end_event(struct trace_file *trace)
{
	json_end_object(&trace->json);
	putc_unlocked('\n', trace->json.stream);
}

static void add_slice(struct trace_file *trace, const struct track *track, const char *name,
		      uint64_t start_ns, uint64_t end_ns)
{
	begin_event(trace, "X", track, name, start_ns);
	print_microseconds(&trace->json, "dur", end_ns - start_ns);
	json_begin_object(&trace->json, "args");
	json_end_object(&trace->json);
	end_event(trace);
}

static void add_arrow_end(struct trace_file *trace, const char *type, const struct track *track,
			  uint64_t arrow, uint64_t time_ns)
{
	begin_event(trace, type, track, "wake-up", time_ns);
	json_number(&trace->json, "id", arrow);
	/* Bind to the slice that encloses the moment, not to the next. */
	json_string(&trace->json, "bp", "e");
	end_event(trace);
}

void trace_file_add_event(struct trace_file *trace, const struct thread_event *event)
{
	if (event->kind != THREAD_WAKING || event->thread->phase != PHASE_WAITING)
		return;

	bool by_interrupt = event->other_task->ids.tid == interrupt_task.ids.tid;
	const struct track *waker = by_interrupt ? get_cpu_track(trace, event->other_cpu)
						 : get_task_track(trace, event->other_task);
	struct track *woken = get_task_track(trace, &event->thread->info);

	/* An arrow must start in a slice, and a waker that is not traced has none of its own. */
	add_slice(trace, waker, by_interrupt ? "interrupt" : "wake", event->time_ns,
		  event->time_ns + 1);
	woken->arrow = ++trace->arrows;
	add_arrow_end(trace, "s", waker, woken->arrow, event->time_ns);
}

void trace_file_add_phase(struct trace_file *trace, const struct thread *thread, uint64_t end_ns)
{
	static const char *const names[] = {
		[PHASE_UNKNOWN] = "unknown",
		[PHASE_RUNNING] = "running",
		[PHASE_WAITING] = "waiting for a CPU",
		[PHASE_SLEEPING] = "sleeping",
	};
	struct track *track = get_task_track(trace, &thread->info);
	bool uninterruptible = thread->phase == PHASE_SLEEPING && thread->state == 'D';

	add_slice(trace, track,
		  uninterruptible ? "sleeping, uninterruptible" : names[thread->phase],
		  thread->since_ns, end_ns);
	if (thread->phase == PHASE_RUNNING) {
		add_slice(trace, get_cpu_track(trace, thread->cpu),
			  format_comm(thread->info.comm).text, thread->since_ns, end_ns);
		if (track->arrow)
			add_arrow_end(trace, "f", track, track->arrow, thread->since_ns);
	}
	if (thread->phase == PHASE_RUNNING || thread->phase == PHASE_UNKNOWN)
		track->arrow = 0;
}

bool trace_file_flush(struct trace_file *trace)
{
	return output_flush(&trace->output);
}

static void add_name(struct trace_file *trace, const struct track *track, const char *kind,
		     const char *name)
{
	begin_event(trace, "M", track, kind, trace->start_ns);
	json_begin_object(&trace->json, "args");
	json_chars(&trace->json, "name", name, COMM_SIZE);
	json_end_object(&trace->json);
	end_event(trace);
}

bool trace_file_close(struct trace_file *trace)
{
	if (!trace)
		return true;
	if (trace->start_ns) {
		/* Last, because an exec changes a name. */
		FOR_EACH_HASHED (track, trace->tracks) {
			add_name(trace, track, "thread_name", track->comm);
			if (track->key.pid == CPUS_PID || track->key.pid == track->key.tid)
				add_name(trace, track, "process_name",
					 track->key.pid == CPUS_PID ? "CPUs" : track->comm);
		}
		json_end_array(&trace->json);
		json_end_record(&trace->json);
	}

	bool written = output_close(&trace->output);
	HASHED_FREE(trace->tracks);
	free(trace);
	return written;
}
