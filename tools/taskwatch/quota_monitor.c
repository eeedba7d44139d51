#include "quota_monitor.h"

#include <string.h>

#include "attach/kprobe.h"
#include "base/log.h"
#include "report/format.h"
#include "system/quota.h"

void quota_monitor_init(struct quota_monitor *monitor, const struct selection *selection)
{
	const task_ids *ids =
		selection->processes.count ? &selection->processes : &selection->threads;

	if (selection->cgroup)
		monitor->cgroup_directory = must(strdup(selection->cgroup_directory));
	else if (ids->count)
		monitor->cgroup_directory = quota_find_cgroup(ids->items[0]);
	if (!monitor->cgroup_directory ||
	    !quota_read_throttled(monitor->cgroup_directory, &monitor->start_throttled_ns))
		monitor->start_throttled_ns = UNKNOWN;
}

void quota_monitor_attach(struct quota_monitor *monitor, struct probe *probe)
{
	if (!probe_parameter(probe, "WATCH_THROTTLING"))
		return;
	monitor->has_kprobes = attach_kprobe(probe, "on_unthrottle", "unthrottle_cfs_rq", false) &&
			       attach_kprobe(probe, "before_throttle", "throttle_cfs_rq", false) &&
			       attach_kprobe(probe, "after_throttle", "throttle_cfs_rq", true);
	if (!monitor->has_kprobes)
		log_verbose("%s", error_message());
}

uint64_t quota_monitor_read_cgroup_ns(const struct quota_monitor *monitor)
{
	uint64_t throttled_ns;

	if (monitor->has_kprobes || monitor->start_throttled_ns == UNKNOWN ||
	    !quota_read_throttled(monitor->cgroup_directory, &throttled_ns) ||
	    throttled_ns < monitor->start_throttled_ns)
		return UNKNOWN;
	return throttled_ns - monitor->start_throttled_ns;
}

void quota_monitor_release(struct quota_monitor *monitor)
{
	free(monitor->cgroup_directory);
}
