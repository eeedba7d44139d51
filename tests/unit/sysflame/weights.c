/* Simulated CPUs, whose cycle samples must add up to the time that each kind of work took. */
#include "testing.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

#include "speed.h"

constexpr uint64_t TICK_NS = 10 * MILLISECOND;
constexpr uint64_t STEP_NS = 100 * MICROSECOND;
constexpr uint64_t CHECK_PERIOD_NS = 250 * MILLISECOND;
constexpr double NOMINAL_GHZ = 4;
constexpr double PERIOD_SECONDS = 0.005;

enum activity {
	HALTED,
	POLLING,
	INTERRUPT, /* on the idle task */
	FIRST_TASK,
	SECOND_TASK,
	STOLEN,
	OFFLINE,
};

struct simulated_cpu {
	/* As Linux 7.2 without CONFIG_IRQ_TIME_ACCOUNTING does. */
	bool counts_interrupts_as_idle;
	uint64_t now_ns, reading_ns, idle_ns, steal_ns;
	double unsampled_seconds; /* at the nominal speed */
	struct load *load;
	struct cpu_speed speed;
	struct sample_list samples;
};

static void check_cpu(struct simulated_cpu *cpu)
{
	AUTO_FREE char *proc_stat = format_string("cpu0 0 0 0 %" PRIu64 " 0 0 0 %" PRIu64,
						  cpu->idle_ns / TICK_NS, cpu->steal_ns / TICK_NS);

	load_add_reading(cpu->load, proc_stat, TICK_NS, cpu->now_ns);
	speed_weigh_samples(&cpu->speed, load_of_cpu(cpu->load, 0, cpu->reading_ns), &cpu->samples);
	cpu->reading_ns = cpu->now_ns;
}

static struct simulated_cpu start_cpu(double top_ghz)
{
	struct simulated_cpu cpu = { .now_ns = SECOND,
				     .idle_ns = TICK_NS / 2,
				     .load = load_new(1, SECOND),
				     .speed.top_speed_scale = NOMINAL_GHZ / top_ghz,
				     .samples.idle_depth = 4 };

	check_cpu(&cpu);
	return cpu;
}

static void take_sample(struct simulated_cpu *cpu, enum activity activity)
{
	static const uint64_t frames[12];
	struct sample sample = { cpu->now_ns, .pid = activity >= FIRST_TASK ? activity : 0,
				 .sampler = SAMPLER_CAPTURE,
				 .kernel_frames = activity == POLLING ? 4 : countof(frames) };

	/* The name keeps the activity for expect_seconds(). */
	sample.comm[0] = (char)activity;
	samples_append(&cpu->samples, &sample, frames, PERIOD_SECONDS);
}

static void run_activity(struct simulated_cpu *cpu, enum activity activity, double ghz,
			 uint64_t duration_us)
{
	for (uint64_t step = 0; step < duration_us * MICROSECOND / STEP_NS; step++) {
		cpu->now_ns += STEP_NS;
		if (activity == HALTED || activity == POLLING ||
		    (activity == INTERRUPT && cpu->counts_interrupts_as_idle))
			cpu->idle_ns += STEP_NS;
		if (activity == STOLEN)
			cpu->steal_ns += STEP_NS;
		cpu->unsampled_seconds += (double)STEP_NS / (double)SECOND * ghz / NOMINAL_GHZ;
		if (cpu->unsampled_seconds >= PERIOD_SECONDS) {
			cpu->unsampled_seconds -= PERIOD_SECONDS;
			take_sample(cpu, activity);
		}
		if (activity != OFFLINE && cpu->now_ns - cpu->reading_ns >= CHECK_PERIOD_NS)
			check_cpu(cpu);
	}
}

/* Alternates between the two, in turns of about 3 ms that do not keep step with the samples. */
static void run_mixture(struct simulated_cpu *cpu, enum activity first, double first_ghz,
			enum activity second, double second_ghz, uint64_t duration_ms)
{
	uint64_t seed = 1;

	for (uint64_t remaining_us = duration_ms * 1000 / 2; remaining_us;) {
		uint64_t turn_us = 100 * (1 + random_below(&seed, 60));

		turn_us = MIN(turn_us, remaining_us);
		run_activity(cpu, first, first_ghz, turn_us);
		run_activity(cpu, second, second_ghz, turn_us);
		remaining_us -= turn_us;
	}
}

static void expect_seconds(struct simulated_cpu *cpu, enum activity activity, double expected,
			   double tolerance)
{
	double seconds = 0;

	check_cpu(cpu);
	FOR_EACH_SAMPLE (stored, &cpu->samples) {
		if (stored->sample.comm[0] == (char)activity)
			seconds += stored->weight_seconds * (stored->lost_count ?: 1);
	}
	assert_in_range(lround(1000 * seconds), lround(1000 * expected * (1 - tolerance)),
			lround(1000 * expected * (1 + tolerance)));
}

static void release_cpu(struct simulated_cpu *cpu)
{
	samples_remove_before(&cpu->samples, UINT64_MAX);
	load_free(cpu->load);
}

TEST(a_busy_cpu_gives_its_time_at_any_speed)
{
	/* The last is above the speed that a VM measured at the start. */
	static const struct {
		double top_ghz, real_ghz;
	} cases[] = { { 4, 4 }, { 4, 0.8 }, { 2, 2 }, { 2, 1.1 }, { 5, 5 }, { 4, 5.5 } };

	for (size_t i = 0; i < countof(cases); i++) {
		struct simulated_cpu cpu = start_cpu(cases[i].top_ghz);

		run_activity(&cpu, HALTED, 0, 330000);
		run_activity(&cpu, FIRST_TASK, cases[i].real_ghz, 2000000);
		run_activity(&cpu, HALTED, 0, 400000);
		expect_seconds(&cpu, FIRST_TASK, 2, 0.02);
		release_cpu(&cpu);
	}
}

TEST(tasks_that_ran_at_different_speeds_each_get_their_own_time)
{
	struct simulated_cpu cpu = start_cpu(4);

	run_activity(&cpu, FIRST_TASK, 1, 2100000);
	run_activity(&cpu, SECOND_TASK, 4, 2100000);
	run_activity(&cpu, FIRST_TASK, 2, 1000000);
	expect_seconds(&cpu, FIRST_TASK, 3.1, 0.05);
	expect_seconds(&cpu, SECOND_TASK, 2.1, 0.07);
	release_cpu(&cpu);
}

TEST(idle_polling_and_steal_time_do_not_change_the_time_of_a_task)
{
	static const struct {
		enum activity activity;
		double ghz;
	} others[] = { { HALTED, 0 }, { POLLING, 1.5 }, { STOLEN, 0 } };

	for (size_t i = 0; i < countof(others); i++) {
		struct simulated_cpu cpu = start_cpu(4);

		run_mixture(&cpu, FIRST_TASK, 1.5, others[i].activity, others[i].ghz, 6000);
		expect_seconds(&cpu, FIRST_TASK, 3, 0.03);
		release_cpu(&cpu);
	}
}

TEST(interrupts_on_a_slow_idle_cpu_get_their_time)
{
	struct simulated_cpu cpu = start_cpu(4);

	run_mixture(&cpu, INTERRUPT, 1, HALTED, 0, 6000);
	expect_seconds(&cpu, INTERRUPT, 3, 0.02);
	release_cpu(&cpu);
}

TEST(interrupts_that_the_kernel_counts_as_idle_are_weighed_at_their_own_cpus_top_speed)
{
	struct simulated_cpu cpu = start_cpu(2);

	cpu.counts_interrupts_as_idle = true;
	run_mixture(&cpu, INTERRUPT, 2, HALTED, 0, 4000);
	run_mixture(&cpu, INTERRUPT, 2, FIRST_TASK, 2, 8000);
	expect_seconds(&cpu, INTERRUPT, 6, 0.07);
	expect_seconds(&cpu, FIRST_TASK, 4, 0.1);
	release_cpu(&cpu);
}

TEST(a_capture_shorter_than_a_window_is_measured)
{
	struct simulated_cpu cpu = start_cpu(4);

	run_activity(&cpu, FIRST_TASK, 1, 70000);
	expect_seconds(&cpu, FIRST_TASK, 0.07, 0.02);
	release_cpu(&cpu);
}

TEST(lost_samples_take_their_share_of_the_time)
{
	struct simulated_cpu cpu = start_cpu(4);

	run_activity(&cpu, FIRST_TASK, 2, 100000);
	run_activity(&cpu, SECOND_TASK, 2, 140000);
	FOR_EACH_SAMPLE (stored, &cpu.samples) {
		if (stored->sample.pid == SECOND_TASK) {
			stored->lost_count = 1;
			stored->sample.pid = stored->sample.kernel_frames = 0;
		}
	}
	expect_seconds(&cpu, SECOND_TASK, 0.14, 0.08);
	release_cpu(&cpu);
}

TEST(time_offline_is_not_given_to_the_samples_around_it)
{
	struct simulated_cpu cpu = start_cpu(4);

	run_activity(&cpu, FIRST_TASK, 2, 1100000);
	run_activity(&cpu, OFFLINE, 0, 2000000);
	cpu.samples.reopened_ns = cpu.now_ns;
	run_activity(&cpu, FIRST_TASK, 2, 900000);
	expect_seconds(&cpu, FIRST_TASK, 2, 0.02);
	release_cpu(&cpu);
}

TEST(watch_samples_during_a_capture_do_not_count_the_cycles_twice)
{
	struct simulated_cpu cpu = start_cpu(4);

	cpu.samples.capture_start_ns = cpu.now_ns;
	for (int i = 0; i < 100; i++) {
		run_activity(&cpu, FIRST_TASK, 2, 10000);
		samples_append(&cpu.samples, &(struct sample){ cpu.now_ns, .pid = FIRST_TASK },
			       nullptr, PERIOD_SECONDS);
	}
	expect_seconds(&cpu, FIRST_TASK, 1, 0.02);
	release_cpu(&cpu);
}

RUN_TESTS(CASE(a_busy_cpu_gives_its_time_at_any_speed),
	  CASE(tasks_that_ran_at_different_speeds_each_get_their_own_time),
	  CASE(idle_polling_and_steal_time_do_not_change_the_time_of_a_task),
	  CASE(interrupts_on_a_slow_idle_cpu_get_their_time),
	  CASE(interrupts_that_the_kernel_counts_as_idle_are_weighed_at_their_own_cpus_top_speed),
	  CASE(a_capture_shorter_than_a_window_is_measured),
	  CASE(lost_samples_take_their_share_of_the_time),
	  CASE(time_offline_is_not_given_to_the_samples_around_it),
	  CASE(watch_samples_during_a_capture_do_not_count_the_cycles_twice))
