#include "testing.h"

#include "base/clock.h"
#include "system/cpus.h"

#include "graphs.h"
#include "printer.h"

constexpr uint64_t FREQUENCY = 100;

/* A capture of one second on CPU 0. */
struct fixture {
	struct incident incident;
	struct baseline baselines[2];
};

/* User frames need no kernel symbols. */
static void add_samples(struct profile *profile, const char *function, unsigned count)
{
	struct stored_sample stored = {
		.weight_seconds = 1.0 / FREQUENCY,
		.sample = { .pid = 1, .is_selected = true, .user_frames = 1, .comm = "task" }
	};

	strings_add(&stored.user_names, "%s", function);
	while (count--)
		profile_add(profile, &stored);
	strings_free(&stored.user_names);
}

static void add_history(struct baseline *baseline, unsigned seconds, bool is_above_threshold,
			const char *function, unsigned percent)
{
	while (seconds--)
		add_samples(baseline_extend(baseline, SECOND, is_above_threshold, 2), function,
			    percent);
}

/* Returns the text of the summary, and releases the fixture. */
static char *report_incident(struct fixture *fixture, const char *directory, bool expects_files)
{
	struct stack_names names = {};
	struct capture capture;

	cpus_add(&fixture->incident.cpus, 0);
	fixture->incident.end_ns = SECOND;
	fixture->incident.profile.cpu_seconds = 1;

	struct incident_summary summary = incident_summarize(
		&fixture->incident, &(struct incident_settings){ FREQUENCY, FREQUENCY, false,
								 fixture->baselines, &names });
	struct capture_files files =
		graphs_render(&summary, &(struct graph_settings){ "cpu-clock", "host", "6.1",
								  &(struct selection){} });
	assert_int_equal(files.parts[PART_SVG].data != nullptr, expects_files);
	assert_true(archive_store(directory, &files));
	printer_print_incident(&(struct report){ .out = capture_begin(&capture) }, &summary,
			       &files);
	capture_files_release(&files);
	incident_summary_release(&summary);
	profile_release(&fixture->incident.profile);
	for (size_t cpu = 0; cpu < countof(fixture->baselines); cpu++)
		baseline_release(&fixture->baselines[cpu]);
	stack_names_release(&names);
	return capture_end(&capture);
}

TEST(a_cpu_that_is_always_above_the_threshold_is_compared_with_its_own_usual_load)
{
	SCRATCH_DIRECTORY(directory);
	struct fixture fixture = {};

	add_history(&fixture.baselines[0], 60, true, "steady", 30);
	add_history(&fixture.baselines[1], 60, false, "steady", 1);
	add_samples(&fixture.incident.profile, "steady", 32);
	add_samples(&fixture.incident.profile, "spike", 20);

	AUTO_FREE char *summary = report_incident(&fixture, directory, true);
	assert_contains(summary,
			"GREW MOST\n     20.0     0.0  spike\n     32.0    30.0  steady\n");
	assert_contains(summary, ".diff.svg");
}

TEST(a_spike_joins_the_baseline_only_once_it_is_the_usual_load)
{
	static const struct {
		unsigned spike_seconds;
		const char *expected;
	} cases[] = { { 200, "90.0     0.0  spike" }, { 700, "90.0    80.0  spike" } };

	for (size_t i = 0; i < countof(cases); i++) {
		SCRATCH_DIRECTORY(directory);
		struct fixture fixture = {};

		add_history(&fixture.baselines[0], 100, false, "steady", 2);
		add_history(&fixture.baselines[0], cases[i].spike_seconds, true, "spike", 80);
		add_samples(&fixture.incident.profile, "spike", 90);

		AUTO_FREE char *summary = report_incident(&fixture, directory, true);
		assert_non_null(strstr(summary, cases[i].expected));
	}
}

TEST(a_few_samples_are_no_baseline)
{
	SCRATCH_DIRECTORY(directory);
	struct fixture fixture = {};

	add_samples(baseline_extend(&fixture.baselines[0], 50 * MILLISECOND, false, 2), "spike", 1);
	add_samples(&fixture.incident.profile, "spike", 50);

	AUTO_FREE char *summary = report_incident(&fixture, directory, true);
	assert_contains(summary, "RAN MOST (no baseline)\n     50.0       -  spike\n");
	assert_null(strstr(summary, ".diff.svg"));
}

TEST(a_capture_without_stacks_writes_no_file)
{
	SCRATCH_DIRECTORY(directory);
	struct fixture fixture = {};

	add_history(&fixture.baselines[0], 10, false, "steady", 2);

	AUTO_FREE char *summary = report_incident(&fixture, directory, false);
	assert_contains(summary, "No graph was written");
	assert_null(strstr(summary, "Wrote"));
}

RUN_TESTS(CASE(a_cpu_that_is_always_above_the_threshold_is_compared_with_its_own_usual_load),
	  CASE(a_spike_joins_the_baseline_only_once_it_is_the_usual_load),
	  CASE(a_few_samples_are_no_baseline), CASE(a_capture_without_stacks_writes_no_file))
