#include "watch.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

#include "speed.h"

constexpr uint64_t LONGEST_CHECK_PERIOD_NS = 250 * MILLISECOND;

struct cpu_watch {
	double percent;
	uint64_t above_threshold_ns; /* when it last was; or 0 */
	struct cpu_speed speed;
};

struct watch {
	struct run *run;
	struct watch_plan plan;
	uint64_t check_period_ns;
	struct stack_names names;
	struct recorder *recorder;
	struct load *load;
	uint64_t last_reading_ns;
	struct cpu_watch *cpus;

	struct baseline *baselines; /* by CPU */
	uint64_t retired_ns;

	bool is_capturing, is_in_series;
	struct incident incident;
	uint64_t last_capture_end_ns, incident_count;
};

[[nodiscard]] static bool read_load(struct watch *watch)
{
	AUTO_FREE char *proc_stat = file_read_text("/proc/stat");

	watch->last_reading_ns = monotonic_ns();
	if (proc_stat)
		load_add_reading(watch->load, proc_stat, SECOND / (uint64_t)sysconf(_SC_CLK_TCK),
				 watch->last_reading_ns);
	return proc_stat != nullptr;
}

static void weigh_cycle_samples(struct watch *watch, int cpu, uint64_t since_ns)
{
	const struct sample_list *samples = recorder_get_samples(watch->recorder, cpu);
	struct cpu_speed *speed = &watch->cpus[cpu].speed;
	uint64_t nominal_rate = recorder_get_cycle_rate(watch->recorder);

	if (!watch->plan.recording.frequencies[SAMPLER_WATCH] && !samples->capture_start_ns)
		return;
	if (speed->top_speed_scale == 0)
		speed->top_speed_scale =
			(double)nominal_rate / (double)(speed_read_top_rate(cpu) ?: nominal_rate);
	speed_weigh_samples(speed, load_of_cpu(watch->load, cpu, since_ns), samples);
}

/* The load comes first, so that all the samples of its span have arrived. */
[[nodiscard]] static bool read_load_and_samples(struct watch *watch)
{
	uint64_t since_ns = watch->last_reading_ns;

	if (!read_load(watch) || !recorder_read(watch->recorder))
		return false;
	if (recorder_get_cycle_rate(watch->recorder)) {
		FOR_EACH_CPU (cpu, &watch->plan.recording.cpus)
			weigh_cycle_samples(watch, cpu, since_ns);
	}
	return true;
}

static double get_kernel_percent(struct watch *watch, int cpu, uint64_t since_ns)
{
	return kernel_time_get_percent(load_of_cpu(watch->load, cpu, since_ns),
				       recorder_get_samples(watch->recorder, cpu),
				       watch->plan.threshold, &watch->names);
}

static void collect_incident_samples(struct watch *watch)
{
	struct incident *incident = &watch->incident;

	incident->profile.cpu_seconds = (double)(incident->end_ns - incident->start_ns) /
					(double)SECOND * cpus_count(&incident->cpus);
	FOR_EACH_CPU (cpu, &incident->cpus) {
		struct sample_list *samples = recorder_get_samples(watch->recorder, cpu);

		FOR_EACH_SAMPLE (stored, samples) {
			if (stored->sample.time_ns >= incident->start_ns &&
			    sample_is_primary(samples, stored))
				profile_add(&incident->profile, stored);
		}
		samples->capture_start_ns = 0;
	}
}

static enum incident_result deliver_incident(struct watch *watch)
{
	const struct recorder_plan *recording = &watch->plan.recording;
	struct incident_settings settings = { recording->frequencies[SAMPLER_CAPTURE],
					      recording->frequencies[SAMPLER_WATCH],
					      recording->user_stacks, watch->baselines,
					      &watch->names };

	/* Modules may have come or gone. */
	stack_names_forget_kernel(&watch->names);

	struct incident_summary summary = incident_summarize(&watch->incident, &settings);
	enum incident_result result = watch->plan.on_incident(watch->run, &summary);
	incident_summary_release(&summary);
	return result;
}

[[nodiscard]] static bool end_capture(void *context)
{
	struct watch *watch = context;
	struct incident *incident = &watch->incident;

	if (!recorder_end_capture(watch->recorder) || !read_load_and_samples(watch))
		return false;
	/* After that reading, so that the kernel time of writing the files is not a new trigger. */
	incident->end_ns = monotonic_ns();
	collect_incident_samples(watch);

	enum incident_result result = deliver_incident(watch);
	/* The first incident of a series is the first that has files. */
	if (result != INCIDENT_WRITTEN && incident->is_first_in_series)
		watch->is_in_series = false;
	profile_release(&incident->profile);
	watch->is_capturing = false;
	watch->last_capture_end_ns = incident->end_ns;

	if (result == INCIDENT_FAILED && watch->plan.now)
		return false;
	if (result == INCIDENT_FAILED) {
		log_message("%s", error_message());
		watch->run->losses.counts[LOSS_UNWRITTEN]++;
	} else if (++watch->incident_count == watch->plan.incident_limit) {
		loop_stop(watch->run->loop);
	}
	return true;
}

/* A CPU that reaches the threshold during a capture joins it. */
[[nodiscard]] static bool capture_cpus(struct watch *watch, const struct cpus *cpus,
				       uint64_t now_ns)
{
	struct incident *incident = &watch->incident;
	const struct watch_plan *plan = &watch->plan;

	if (!watch->is_capturing) {
		uint64_t lookback_ns =
			plan->recording.frequencies[SAMPLER_WATCH]
				? MIN(plan->threshold.interval_ns + watch->check_period_ns,
				      now_ns - MAX(watch->last_capture_end_ns,
						   watch->run->report.start_ns))
				: 0;

		*incident = (struct incident){
			.start_ns = now_ns - lookback_ns,
			.trigger_ns = now_ns,
			.trigger_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - now_ns),
			.is_first_in_series = !watch->is_in_series,
		};
		watch->is_capturing = watch->is_in_series = true;
		loop_add_timer(watch->run->loop, now_ns + plan->capture_ns, 0, end_capture, watch);
	}
	FOR_EACH_CPU (cpu, cpus) {
		cpus_add(&incident->cpus, cpu);
		incident->peak_percent = fmax(incident->peak_percent, watch->cpus[cpu].percent);
	}
	return recorder_begin_capture(watch->recorder, cpus);
}

/* Moves samples to the baselines. They are below the threshold if their CPU has been since. */
static void retire_samples(struct watch *watch, uint64_t before_ns)
{
	const struct cpus *cpus = &watch->plan.recording.cpus;
	unsigned cpu_count = (unsigned)cpus_count(cpus);

	if (before_ns <= watch->retired_ns)
		return;
	FOR_EACH_CPU (cpu, cpus) {
		struct sample_list *samples = recorder_get_samples(watch->recorder, cpu);
		struct profile *profile = nullptr;

		if (watch->cpus[cpu].percent >= 0)
			profile = baseline_extend(
				&watch->baselines[cpu], before_ns - watch->retired_ns,
				watch->cpus[cpu].above_threshold_ns >= watch->retired_ns,
				cpu_count);
		FOR_EACH_SAMPLE (stored, samples) {
			if (profile && stored->sample.sampler == SAMPLER_WATCH &&
			    stored->sample.time_ns < before_ns)
				profile_add(profile, stored);
		}
		samples_remove_before(samples, before_ns);
	}
	watch->retired_ns = before_ns;
}

[[nodiscard]] static bool check_threshold(void *context)
{
	struct watch *watch = context;
	const struct watch_plan *plan = &watch->plan;

	if (!read_load_and_samples(watch))
		return false;

	uint64_t now_ns = watch->last_reading_ns, last_end_ns = watch->last_capture_end_ns;
	bool may_capture =
		watch->is_capturing || !last_end_ns || now_ns - last_end_ns >= plan->cooldown_ns;
	bool is_any_above = false;
	struct cpus triggered = {};

	FOR_EACH_CPU (cpu, &plan->recording.cpus) {
		watch->cpus[cpu].percent = get_kernel_percent(watch, cpu, 0);
		if (watch->cpus[cpu].percent < plan->threshold.percent)
			continue;
		is_any_above = true;
		watch->cpus[cpu].above_threshold_ns = now_ns;
		/* Kernel time that is in the last capture does not trigger another. */
		if (may_capture &&
		    get_kernel_percent(watch, cpu, last_end_ns) >= plan->threshold.percent)
			cpus_add(&triggered, cpu);
	}
	watch->is_in_series &= is_any_above || watch->is_capturing;

	/* First, so that a new capture's baseline is current even if this check is late. */
	if (!watch->is_capturing)
		retire_samples(watch, now_ns - MIN(now_ns, plan->threshold.interval_ns +
								   watch->check_period_ns));

	bool has_enough = plan->incident_limit && watch->incident_count == plan->incident_limit;
	return plan->now || has_enough || !cpus_count(&triggered) ||
	       capture_cpus(watch, &triggered, now_ns);
}

[[nodiscard]] static bool start_watching(struct watch *watch)
{
	struct run *run = watch->run;
	const struct watch_plan *plan = &watch->plan;
	struct cpus online;

	watch->recorder = recorder_start(run, &plan->recording, &watch->names);
	if (!watch->recorder || !cpus_online(&online))
		return false;

	run_mark_start(run);
	watch->retired_ns = run->report.start_ns;
	loop_add_timer(run->loop, run->report.start_ns + watch->check_period_ns,
		       watch->check_period_ns, check_threshold, watch);
	for (size_t i = 0; i < countof(online.bits); i++)
		online.bits[i] &= plan->recording.cpus.bits[i];
	if (cpus_count(&online) == 0)
		return fail("none of the CPUs in --cpus is online");
	return read_load(watch) &&
	       (!plan->now || capture_cpus(watch, &online, run->report.start_ns));
}

struct watch *watch_start(struct run *run, const struct watch_plan *plan)
{
	struct watch *watch = NEW(struct watch);
	uint64_t interval_ns = plan->threshold.interval_ns;

	watch->run = run;
	watch->plan = *plan;
	watch->baselines = allocate_zeroed(cpus_array_size(), sizeof(*watch->baselines));
	/* The interval is a whole number of these. */
	watch->check_period_ns = interval_ns / howmany(interval_ns, LONGEST_CHECK_PERIOD_NS);
	watch->load = load_new(cpus_array_size(), interval_ns);
	watch->cpus = allocate_zeroed(cpus_array_size(), sizeof(*watch->cpus));
	if (start_watching(watch))
		return watch;
	watch_free(watch);
	return nullptr;
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	recorder_free(watch->recorder);
	load_free(watch->load);
	FOR_EACH_CPU (cpu, &watch->plan.recording.cpus)
		baseline_release(&watch->baselines[cpu]);
	free(watch->baselines);
	stack_names_release(&watch->names);
	free(watch->cpus);
	free(watch);
}

bool watch_finish(struct watch *watch)
{
	return check_threshold(watch) && (!watch->is_capturing || end_capture(watch));
}

kernel_shares watch_list_shares(const struct watch *watch)
{
	kernel_shares shares = {};

	if (!watch)
		return shares;
	FOR_EACH_CPU (cpu, &watch->plan.recording.cpus) {
		if (watch->cpus[cpu].percent >= 0)
			APPEND(shares, (struct kernel_share){ cpu, watch->cpus[cpu].percent });
	}
	return shares;
}

uint64_t watch_get_incident_count(const struct watch *watch)
{
	return watch ? watch->incident_count : 0;
}

const char *watch_get_source(const struct watch *watch)
{
	return recorder_get_source(watch->recorder);
}
