#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "command/sampler.h"
#include "probe/map.h"
#include "probe/ring.h"

#include "overflows.h"
#include "speed.h"

/* The buffer holds about a second of samples. */
constexpr int USUAL_SAMPLE_SIZE = 512;
constexpr size_t SMALLEST_BUFFER = 1 << 20;
constexpr size_t LARGEST_BUFFER = 64 << 20;
/* A short-lived process must be read before it has gone. */
constexpr uint64_t USER_READ_PERIOD_NS = 20 * MILLISECOND;
/* A run of lost samples is stored in parts of this length, since a capture can start within it. */
constexpr uint64_t LOSS_RESOLUTION_NS = 10 * MILLISECOND;

/* The samples of one sampler on one CPU. */
struct stream {
	uint32_t sequence; /* the last that was seen */
	bool is_open;
	uint64_t opened_ns, accounted_ns;
	struct overflows overflows;
};

struct sampler_state {
	struct recorder *recorder;
	uint64_t period;
	double period_seconds;
	struct stream *streams; /* by CPU */
	struct sampler *sampler;
};

struct recorder {
	struct run *run;
	struct stack_names *names;
	struct cpus cpus;
	uint64_t cycle_rate;
	unsigned frame_limit; /* 0 until a sample needs it */
	struct sampler_state samplers[SAMPLERS];
	struct ring *ring;
	int latest;
	bool has_invalid_record, has_reported_denial;
	struct sample_list *lists; /* by CPU */
};

static struct stored_sample *store_sample(const struct recorder *recorder,
					  const struct sample *sample,
					  const uint64_t *kernel_frames)
{
	return samples_append(&recorder->lists[sample->cpu], sample, kernel_frames,
			      recorder->samplers[sample->sampler].period_seconds);
}

static struct stream *get_stream(const struct recorder *recorder, const struct sample *sample)
{
	return &recorder->samplers[sample->sampler].streams[sample->cpu];
}

/* Spreads `count` lost samples evenly over the stream's time that ends at `end`. */
static void store_lost(struct recorder *recorder, const struct sample *end, uint64_t count)
{
	struct stream *stream = get_stream(recorder, end);
	uint64_t start_ns = MIN(stream->accounted_ns, end->time_ns);
	uint64_t span_ns = end->time_ns - start_ns;
	uint64_t part_count = MIN(count, span_ns / LOSS_RESOLUTION_NS + 1);

	for (uint64_t i = 0; i < part_count; i++) {
		struct sample part = { .time_ns = start_ns + span_ns / (part_count + 1) * (i + 1),
				       .cpu = end->cpu,
				       .sampler = end->sampler };

		store_sample(recorder, &part, nullptr)->lost_count =
			(uint32_t)(count / part_count + (i < count % part_count));
	}
	stream->accounted_ns = MAX(stream->accounted_ns, end->time_ns);
}

/*
 * Accounts for all that precedes the sample. A gap in the sequence is a full buffer. A gap in the
 * event's count is the kernel not running the program, as during a BPF map system call.
 */
static void account_for_sample(struct recorder *recorder, const struct sample *sample,
			       bool is_delivered)
{
	struct stream *stream = get_stream(recorder, sample);
	int32_t run_count = (int32_t)(sample->sequence - stream->sequence);

	if (run_count <= 0)
		return;

	uint64_t dropped_count = (uint64_t)run_count - is_delivered;
	/* An older sample has the count of the event that CPU hotplug has ended. */
	uint64_t skipped_count =
		sample->time_ns < stream->opened_ns
			? 0
			: overflows_add_sample(&stream->overflows, sample->event_count,
					       (uint64_t)run_count);

	stream->sequence = sample->sequence;
	recorder->run->losses.counted += is_delivered;
	recorder->run->losses.counts[LOSS_BUFFER_FULL] += dropped_count;
	recorder->run->losses.counts[LOSS_SKIPPED] += skipped_count;
	store_lost(recorder, sample, dropped_count + skipped_count);
}

static bool is_valid(const struct recorder *recorder, const struct sample *sample)
{
	return cpus_contain(&recorder->cpus, sample->cpu) && sample->sampler < SAMPLERS &&
	       recorder->samplers[sample->sampler].streams;
}

/* Names fail one by one, for many reasons, so the one that the user can remedy is reported. */
static void report_denied_mappings(struct recorder *recorder, const struct stored_sample *stored)
{
	if (recorder->has_reported_denial || !strings_contain(&stored->user_names, "[unknown]"))
		return;

	AUTO_FREE char *path = format_string("/proc/%u/maps", stored->sample.pid);
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	recorder->has_reported_denial = descriptor < 0 && errno == EACCES;
	if (recorder->has_reported_denial)
		log_message("user frames are shown as [unknown]: cannot read %s; --user needs "
			    "CAP_SYS_PTRACE for other users' processes (see sysflame(1))",
			    path);
}

/* The kernel does not say whether frames remained. Its limit is fixed while a program is loaded. */
static bool is_at_frame_limit(struct recorder *recorder, unsigned frame_count)
{
	if (frame_count && !recorder->frame_limit) {
		AUTO_FREE char *text = file_read_text("/proc/sys/kernel/perf_event_max_stack");
		unsigned long kernel_limit = text ? strtoul(text, nullptr, 10) : FRAME_LIMIT;

		recorder->frame_limit = (unsigned)MIN(kernel_limit, FRAME_LIMIT);
	}
	return frame_count && frame_count >= recorder->frame_limit;
}

static void add_record(const void *record, size_t size, void *context)
{
	struct recorder *recorder = context;
	const struct sample *sample = record;
	const uint64_t *frames = (const uint64_t *)(sample + 1);

	if (size < sizeof(*sample) || !is_valid(recorder, sample) ||
	    size != sizeof(*sample) + (size_t)(sample->kernel_frames + sample->user_frames) *
					      sizeof(*frames)) {
		recorder->has_invalid_record = true;
		return;
	}
	account_for_sample(recorder, sample, true);

	struct stored_sample *stored = store_sample(recorder, sample, frames);
	stored->is_kernel_stack_truncated = is_at_frame_limit(recorder, sample->kernel_frames);
	if (sample->user_frames)
		stack_names_add_user(recorder->names, (pid_t)sample->pid,
				     frames + sample->kernel_frames, sample->user_frames,
				     &stored->user_names);
	if (is_at_frame_limit(recorder, sample->user_frames))
		strings_add(&stored->user_names, TRUNCATED_FRAME);
	report_denied_mappings(recorder, stored);
}

bool recorder_read(struct recorder *recorder)
{
	ring_drain(recorder->ring, add_record, recorder);
	return !recorder->has_invalid_record ||
	       fail("the map 'samples' has records that the command cannot read");
}

[[nodiscard]] static bool on_read_timer(void *recorder)
{
	return recorder_read(recorder);
}

/*
 * A timer cannot sample code that runs with interrupts off; the cycle counter's NMI can. Returns
 * the nominal cycles in a second, or 0 without a counter that counts.
 */
static uint64_t find_cycle_rate(void)
{
	uint64_t measured = perf_event_measure_rate("cycles");

	return measured ? MAX(measured, speed_read_top_rate(0)) : 0;
}

[[nodiscard]] static bool choose_event(struct recorder *recorder, const char *event)
{
	if (event && strcmp(event, "cpu-clock") == 0)
		return true;
	recorder->cycle_rate = find_cycle_rate();
	return recorder->cycle_rate || !event ||
	       fail("--event cycles: the cycle counter cannot be opened or does not count, as in a "
		    "VM without a PMU; use --event cpu-clock");
}

static void on_open(int cpu, void *context)
{
	const struct sampler_state *state = context;
	struct stream *stream = &state->streams[cpu];
	uint64_t now_ns = monotonic_ns();

	if (stream->is_open)
		state->recorder->lists[cpu].reopened_ns = now_ns;
	stream->is_open = true;
	stream->opened_ns = stream->accounted_ns = now_ns;
	stream->overflows = (struct overflows){ state->period };
}

[[nodiscard]] static bool create_sampler(struct recorder *recorder, enum sampler_kind kind,
					 const char *function, uint64_t frequency)
{
	struct run *run = recorder->run;
	struct sampler_state *state = &recorder->samplers[kind];
	/* A fixed period: one that the kernel adapts would overweight a CPU that is seldom busy. */
	uint64_t period = (recorder->cycle_rate ?: SECOND) / frequency;
	struct sampler_plan plan = {
		run->probe,
		function,
		{ .sample_period = period },
		frequency,
		&run->losses.counts[LOSS_THROTTLED],
		on_open,
		state,
	};

	if (!perf_event_parse(recorder_get_source(recorder), &plan.attributes))
		return false;
	*state = (struct sampler_state){
		recorder,
		period,
		1 / (double)frequency,
		allocate_zeroed(cpus_array_size(), sizeof(struct stream)),
		sampler_new(run->loop, &plan),
	};
	return state->sampler != nullptr;
}

static uint32_t choose_buffer_size(const struct recorder_plan *plan)
{
	uint64_t needed_size =
		(plan->frequencies[SAMPLER_WATCH] + plan->frequencies[SAMPLER_CAPTURE]) *
		(uint64_t)cpus_count(&plan->cpus) * USUAL_SAMPLE_SIZE;
	uint32_t size = SMALLEST_BUFFER;

	if (plan->buffer_size)
		return (uint32_t)plan->buffer_size;
	while (size < needed_size && size < LARGEST_BUFFER)
		size *= 2;
	return size;
}

[[nodiscard]] static bool start_recording(struct recorder *recorder,
					  const struct recorder_plan *plan)
{
	struct run *run = recorder->run;
	struct map_shape latest = { "latest", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(int),
				    sizeof(struct sample_with_frames) };
	uint64_t watch_frequency = plan->frequencies[SAMPLER_WATCH];

	if (!(recorder->ring = ring_open(run->probe, "samples", choose_buffer_size(plan))) ||
	    (recorder->latest = probe_map(run->probe, &latest)) < 0 ||
	    !create_sampler(recorder, SAMPLER_CAPTURE, "capture_sample",
			    plan->frequencies[SAMPLER_CAPTURE]))
		return false;
	if (plan->user_stacks)
		loop_add_timer(run->loop, monotonic_ns(), USER_READ_PERIOD_NS, on_read_timer,
			       recorder);
	return !watch_frequency ||
	       (create_sampler(recorder, SAMPLER_WATCH, "watch_sample", watch_frequency) &&
		sampler_cover(recorder->samplers[SAMPLER_WATCH].sampler, &plan->cpus));
}

struct recorder *recorder_start(struct run *run, const struct recorder_plan *plan,
				struct stack_names *names)
{
	struct recorder *recorder = NEW(struct recorder);

	recorder->run = run;
	recorder->names = names;
	recorder->cpus = plan->cpus;
	recorder->lists = allocate_zeroed(cpus_array_size(), sizeof(*recorder->lists));
	if (choose_event(recorder, plan->event) && start_recording(recorder, plan))
		return recorder;
	recorder_free(recorder);
	return nullptr;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	for (size_t i = 0; i < SAMPLERS; i++) {
		sampler_free(recorder->samplers[i].sampler);
		free(recorder->samplers[i].streams);
	}
	FOR_EACH_CPU (cpu, &recorder->cpus)
		samples_remove_before(&recorder->lists[cpu], UINT64_MAX);
	free(recorder->lists);
	ring_close(recorder->ring);
	free(recorder);
}

const char *recorder_get_source(const struct recorder *recorder)
{
	return recorder->cycle_rate ? "cycles" : "cpu-clock";
}

uint64_t recorder_get_cycle_rate(const struct recorder *recorder)
{
	return recorder->cycle_rate;
}

bool recorder_begin_capture(struct recorder *recorder, const struct cpus *cpus)
{
	FOR_EACH_CPU (cpu, cpus) {
		if (!recorder->lists[cpu].capture_start_ns)
			recorder->lists[cpu].capture_start_ns = monotonic_ns();
	}
	return sampler_cover(recorder->samplers[SAMPLER_CAPTURE].sampler, cpus);
}

typedef ARRAY_OF(struct sample) readings;

/* The counts of both samplers' events on each captured CPU, as samples without a stack. */
static readings read_event_counts(struct recorder *recorder)
{
	readings list = {};

	FOR_EACH_CPU (cpu, cpus_possible()) {
		if (sampler_get_descriptor(recorder->samplers[SAMPLER_CAPTURE].sampler, cpu) < 0)
			continue;
		for (enum sampler_kind kind = 0; kind < SAMPLERS; kind++) {
			const struct sampler *sampler = recorder->samplers[kind].sampler;
			uint64_t count;

			if (!sampler || sampler_get_descriptor(sampler, cpu) < 0)
				continue;
			if (sampler_read_count(sampler, cpu, &count))
				APPEND(list,
				       (struct sample){ monotonic_ns(), count, .cpu = (uint16_t)cpu,
							.sampler = (uint8_t)kind });
			else
				recorder->run->losses.counts[LOSS_UNREADABLE]++;
		}
	}
	return list;
}

/* A per-CPU map has no values for the gaps among the possible CPUs. */
static size_t get_per_cpu_index(int cpu)
{
	size_t index = 0;

	FOR_EACH_CPU (other, cpus_possible())
		index += other < cpu;
	return index;
}

/* A loss at the very end has no later sample to show it. */
[[nodiscard]] static bool account_for_end(struct recorder *recorder, enum sampler_kind kind,
					  const readings *counts)
{
	AUTO_FREE struct sample_with_frames *latest =
		allocate_zeroed(map_cpu_count(), sizeof(*latest));

	if (!map_read(recorder->latest, &(int){ (int)kind }, latest) || !recorder_read(recorder))
		return false;
	FOR_EACH (reading, *counts) {
		if (reading->sampler != kind)
			continue;

		const struct sample *last = &latest[get_per_cpu_index(reading->cpu)].sample;
		bool is_pending =
			(int32_t)(last->sequence - get_stream(recorder, reading)->sequence) > 0;

		/* The watch sampler still runs, so its next sample accounts for this one. */
		if (is_pending && kind == SAMPLER_WATCH)
			continue;
		if (is_pending && is_valid(recorder, last) && last->sampler == kind)
			account_for_sample(recorder, last, false);

		uint64_t skipped_count = overflows_add_reading(
			&get_stream(recorder, reading)->overflows, reading->event_count);
		recorder->run->losses.counts[LOSS_SKIPPED] += skipped_count;
		store_lost(recorder, reading, skipped_count);
	}
	return true;
}

bool recorder_end_capture(struct recorder *recorder)
{
	AUTO_FREE_ARRAY readings counts = read_event_counts(recorder);

	sampler_cover_none(recorder->samplers[SAMPLER_CAPTURE].sampler);
	FOR_EACH_CPU (cpu, &recorder->cpus)
		recorder->samplers[SAMPLER_CAPTURE].streams[cpu].is_open = false;
	return account_for_end(recorder, SAMPLER_CAPTURE, &counts) &&
	       (!recorder->samplers[SAMPLER_WATCH].sampler ||
		account_for_end(recorder, SAMPLER_WATCH, &counts));
}

struct sample_list *recorder_get_samples(const struct recorder *recorder, int cpu)
{
	return &recorder->lists[cpu];
}
