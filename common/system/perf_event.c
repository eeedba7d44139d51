#include "system/perf_event.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "system/cpus.h"

constexpr uint64_t SHORTEST_CLOCK_PERIOD_NS = 10 * MICROSECOND;
constexpr uint64_t MEASURING_NS = 500 * MICROSECOND;
/* Too long to overflow during a trial, and within every PMU's range. */
constexpr uint64_t TRIAL_PERIOD = 1 << 30;

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

const struct perf_event_name perf_event_names[] = {
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "LLC-loads", CACHE(LL, READ, ACCESS) },
	{ "LLC-load-misses", CACHE(LL, READ, MISS) },
	{ "LLC-stores", CACHE(LL, WRITE, ACCESS) },
	{ "LLC-store-misses", CACHE(LL, WRITE, MISS) },
	{ "L1-dcache-loads", CACHE(L1D, READ, ACCESS) },
	{ "L1-dcache-load-misses", CACHE(L1D, READ, MISS) },
	{ "L1-icache-loads", CACHE(L1I, READ, ACCESS) },
	{ "L1-icache-load-misses", CACHE(L1I, READ, MISS) },
	{ "dTLB-loads", CACHE(DTLB, READ, ACCESS) },
	{ "dTLB-load-misses", CACHE(DTLB, READ, MISS) },
	{ "iTLB-loads", CACHE(ITLB, READ, ACCESS) },
	{ "iTLB-load-misses", CACHE(ITLB, READ, MISS) },
	{ "node-loads", CACHE(NODE, READ, ACCESS) },
	{ "node-load-misses", CACHE(NODE, READ, MISS) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
	{},
};

bool perf_event_parse(const char *name, struct perf_event_attr *attributes)
{
	for (const struct perf_event_name *known = perf_event_names; known->name; known++) {
		if (strcmp(known->name, name) == 0) {
			attributes->type = known->type;
			attributes->config = known->config;
			return true;
		}
	}

	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	if (digits == 0 || digits > 16 || name[1 + digits])
		return fail("'%s' is neither one of perf's generic events, which `hotprobe list "
			    "'event:*'` "
			    "shows, nor a raw one such as r412e",
			    name);
	attributes->type = PERF_TYPE_RAW;
	attributes->config = strtoull(name + 1, nullptr, 16);
	return true;
}

bool perf_event_is_clock(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE &&
	       (attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
		attributes->config == PERF_COUNT_SW_TASK_CLOCK);
}

uint64_t perf_event_real_period(const struct perf_event_attr *attributes, uint64_t period)
{
	return perf_event_is_clock(attributes) ? MAX(period, SHORTEST_CLOCK_PERIOD_NS) : period;
}

/* On arm64 the kernel finds the PMU of the CPU by itself. */
void perf_event_aim(const char *event_sources, struct perf_event_attr *attributes, int cpu)
{
	static const char *const hybrid_pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	bool generic =
		attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;

	for (size_t i = 0;
	     i < countof(hybrid_pmus) && (generic || attributes->type == PERF_TYPE_RAW); i++) {
		AUTO_FREE char *list = file_read_text("%s/%s/cpus", event_sources, hybrid_pmus[i]);
		AUTO_FREE char *type = file_read_text("%s/%s/type", event_sources, hybrid_pmus[i]);
		struct cpus cpus;

		if (!list || !type || !cpus_parse(list, &cpus) || !cpus_contain(&cpus, cpu))
			continue;
		if (generic)
			attributes->config |= strtoull(type, nullptr, 10) << PERF_PMU_TYPE_SHIFT;
		else
			attributes->type = (uint32_t)strtoul(type, nullptr, 10);
		return;
	}
}

static bool is_cpu_offline(int cpu)
{
	int saved_errno = errno;
	struct cpus online;
	bool is_offline = cpus_online(&online) && !cpus_contain(&online, cpu);

	errno = saved_errno;
	return is_offline;
}

[[nodiscard]] static int open_event(struct perf_event_attr attributes, pid_t pid, int cpu,
				    int leader)
{
	attributes.size = sizeof(attributes);
	perf_event_aim(EVENT_SOURCES, &attributes, cpu);

	long descriptor =
		syscall(SYS_perf_event_open, &attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	/*
	 * The driver of Apple's PMU requires exclude_guest. It is not the default, because a PMU
	 * with PERF_PMU_CAP_NO_EXCLUDE rejects it, and elsewhere it hides the events of a vCPU
	 * thread.
	 */
	if (descriptor < 0 && errno == EOPNOTSUPP) {
		attributes.exclude_guest = true;
		descriptor = syscall(SYS_perf_event_open, &attributes, pid, cpu, leader,
				     PERF_FLAG_FD_CLOEXEC);
	}
	/* On hybrid x86 and on arm64 no PMU may claim an offline CPU, which the kernel checks
	 * first. */
	if (descriptor < 0 && errno == ENOENT && is_cpu_offline(cpu))
		errno = ENODEV;
	return (int)descriptor;
}

int perf_event_open_in_group(const struct perf_event_attr *attributes, int cpu, int leader)
{
	int descriptor = open_event(*attributes, -1, cpu, leader);

	if (descriptor < 0 && errno == EACCES)
		error_set("the kernel refuses this perf event: a uprobe needs CAP_SYS_ADMIN, and "
			  "so do all if kernel.perf_event_paranoid is above 2");
	else if (descriptor < 0 && errno == EINVAL && leader >= 0)
		error_set("the PMU of CPU %d cannot count these events at the same time", cpu);
	else if (descriptor < 0)
		error_set_errno("cannot open a perf event on CPU %d", cpu);
	return descriptor;
}

int perf_event_open_on_cpu(const struct perf_event_attr *attributes, int cpu)
{
	return perf_event_open_in_group(attributes, cpu, -1);
}

int perf_event_open_anywhere(struct perf_event_attr attributes)
{
	struct cpus online;

	attributes.disabled = true;
	return cpus_online(&online) ? perf_event_open_on_cpu(&attributes, cpus_next(&online, -1))
				    : -1;
}

static uint64_t measure_rate_on_cpu(const char *name, int cpu)
{
	/* It samples, because a PMU that has no interrupt can count but rejects that. */
	struct perf_event_attr attributes = { .sample_period = TRIAL_PERIOD,
					      .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING };
	struct {
		uint64_t count, running_ns;
	} before, after;

	AUTO_CLOSE int event =
		perf_event_parse(name, &attributes) ? open_event(attributes, 0, cpu, -1) : -1;
	if (event < 0 || read(event, &before, sizeof(before)) != sizeof(before))
		return 0;
	for (uint64_t end_ns = monotonic_ns() + MEASURING_NS; monotonic_ns() < end_ns;)
		continue;
	if (read(event, &after, sizeof(after)) != sizeof(after))
		return 0;
	return (after.count - before.count) * SECOND / MAX(after.running_ns - before.running_ns, 1);
}

uint64_t perf_event_measure_rate(const char *name)
{
	struct cpus allowed, current = {};
	int cpu = MAX(sched_getcpu(), 0);

	/* An event belongs to the PMU of one kind of core, and stops if the thread migrates. */
	cpus_add(&current, cpu);
	bool is_pinned = sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed) == 0 &&
			 sched_setaffinity(0, sizeof(current), (cpu_set_t *)&current) == 0;
	uint64_t rate = measure_rate_on_cpu(name, cpu);

	if (is_pinned)
		sched_setaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
	return rate;
}

int perf_event_open_probe(const char *source, const char *name, uint64_t offset,
			  uint32_t semaphore_offset, bool on_return)
{
	AUTO_FREE char *type = file_read_text(EVENT_SOURCES "/%s/type", source);

	if (!type) {
		if (!error_is_descriptor_limit())
			error_set("this kernel has no %ss", source);
		return -1;
	}
	return perf_event_open_anywhere((struct perf_event_attr){
		.type = (uint32_t)strtoul(type, nullptr, 10),
		/* PERF_UPROBE_REF_CTR_OFFSET_SHIFT and PERF_PROBE_CONFIG_IS_RETPROBE */
		.config = (uint64_t)semaphore_offset << 32 | on_return,
		.config1 = (uintptr_t)name,
		.config2 = offset,
	});
}

bool perf_event_is_unsupported(int error)
{
	return error == ENOENT || error == EOPNOTSUPP || error == EINVAL;
}
