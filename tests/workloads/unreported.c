/* Detects, without BPF, context switches at which the kernel does not fire sched_switch. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "system/cpus.h"
#include "system/tracefs.h"

#include "workload.h"

static int open_counter(uint32_t type, uint64_t config, int cpu, int group)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = group < 0,
	};
	int counter = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, group, 0);

	require(counter >= 0, "perf_event_open");
	return counter;
}

/* One group, so that both counters start and are read between the same two switches. */
static int open_group(uint64_t tracepoint_id, int cpu)
{
	int group = open_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, cpu, -1);

	open_counter(PERF_TYPE_TRACEPOINT, tracepoint_id, cpu, group);
	require(ioctl(group, PERF_EVENT_IOC_ENABLE, 0) == 0, "PERF_EVENT_IOC_ENABLE");
	return group;
}

/* For each line on stdin, prints the number of such switches so far. */
void run_unreported(void)
{
	AUTO_FREE char *tracepoint_id = tracefs_read_event("sched", "sched_switch", "id");
	AUTO_FREE_ARRAY ARRAY_OF(int) groups = {};
	struct cpus online;

	require(tracepoint_id && cpus_online(&online), error_message());
	FOR_EACH_CPU (cpu, &online)
		APPEND(groups, open_group(strtoull(tracepoint_id, nullptr, 10), cpu));

	while (getchar() == '\n') {
		uint64_t unreported_count = 0;

		FOR_EACH (group, groups) {
			struct {
				uint64_t counter_count, switch_count, reported_count;
			} values;

			require(read(*group, &values, sizeof(values)) == sizeof(values), "read");
			unreported_count += values.switch_count - values.reported_count;
		}
		printf("%" PRIu64 "\n", unreported_count);
		fflush(stdout);
	}
}
