/* Opens events against a mock of perf_event_open(2) that answers as particular PMU drivers do. */
#include "testing.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "system/cpus.h"
#include "system/perf_event.h"

static const struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE };

static struct mock_pmu {
	int error, error_without_exclude_guest;
	/* Of the last call. */
	struct perf_event_attr attributes;
	int cpu;
	cpu_set_t affinity;
} pmu;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	va_list arguments;

	assert_int_equal(number, SYS_perf_event_open);
	va_start(arguments, number);
	pmu.attributes = *va_arg(arguments, struct perf_event_attr *);
	(void)va_arg(arguments, pid_t);
	pmu.cpu = va_arg(arguments, int);
	va_end(arguments);
	assert_int_equal(sched_getaffinity(0, sizeof(pmu.affinity), &pmu.affinity), 0);
	errno = pmu.error ?: pmu.attributes.exclude_guest ? 0 : pmu.error_without_exclude_guest;
	return errno ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

TEST(enoent_means_offline_only_for_an_offline_cpu)
{
	pmu = (struct mock_pmu){ .error = ENOENT };
	assert_int_equal(perf_event_open_on_cpu(&cycles, CPUS_LIMIT - 1), -1);
	assert_int_equal(errno, ENODEV);
	assert_int_equal(perf_event_open_anywhere(cycles), -1);
	assert_int_equal(errno, ENOENT);
}

TEST(exclude_guest_is_set_only_if_the_pmu_requires_it)
{
	pmu = (struct mock_pmu){};
	assert_int_equal(close(perf_event_open_anywhere(cycles)), 0);
	assert_false(pmu.attributes.exclude_guest);
	pmu = (struct mock_pmu){ .error_without_exclude_guest = EOPNOTSUPP };
	assert_int_equal(close(perf_event_open_anywhere(cycles)), 0);
	assert_true(pmu.attributes.exclude_guest);
}

TEST(the_trial_event_samples_on_one_cpu_and_restores_the_affinity)
{
	cpu_set_t before, after;

	pmu = (struct mock_pmu){ .error = EOPNOTSUPP };
	assert_int_equal(sched_getaffinity(0, sizeof(before), &before), 0);
	assert_int_equal(perf_event_measure_rate("cycles"), 0);
	assert_true(pmu.attributes.sample_period > 0);
	assert_int_equal(CPU_COUNT(&pmu.affinity), 1);
	assert_true(CPU_ISSET((size_t)pmu.cpu, &pmu.affinity));
	assert_int_equal(sched_getaffinity(0, sizeof(after), &after), 0);
	assert_true(CPU_EQUAL(&before, &after));
}

RUN_TESTS(CASE(enoent_means_offline_only_for_an_offline_cpu),
	  CASE(exclude_guest_is_set_only_if_the_pmu_requires_it),
	  CASE(the_trial_event_samples_on_one_cpu_and_restores_the_affinity))
