/* Measures CPU quota throttling: for each thread with kprobes, or else by the cgroup's cpu.stat. */
#pragma once

#include "probe/selection.h"

struct quota_monitor {
	bool has_kprobes;
	char *cgroup_directory;
	uint64_t start_throttled_ns;
};

/* Reads the selection's cpu.stat. */
void quota_monitor_init(struct quota_monitor *monitor, const struct selection *selection);
void quota_monitor_attach(struct quota_monitor *monitor, struct probe *probe);
/* The growth of cpu.stat's figure. UNKNOWN with kprobes, or if it cannot be read. */
uint64_t quota_monitor_read_cgroup_ns(const struct quota_monitor *monitor);
void quota_monitor_release(struct quota_monitor *monitor);
