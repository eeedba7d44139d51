/* A CPU that goes offline ends its perf events for good, so they are opened again on its return. */
#pragma once

#include "system/cpus.h"

struct hotplug {
	/* One of these is readable when a CPU may have come online. */
	int uevents, resume_timer;
};

[[nodiscard]] bool hotplug_open(struct hotplug *hotplug);
void hotplug_close(const struct hotplug *hotplug);
/* The CPUs that may have come online since the last call. Some may never have been offline. */
struct cpus hotplug_read(const struct hotplug *hotplug);
