/* The other side of programs/include/cpu_set.h. An empty set means any CPU. */
#pragma once

#include "probe/probe.h"
#include "system/cpus.h"

int64_t cpu_set_parameter(const struct cpus *cpus);
/* Fills the map with lists 0 to `count` - 1. Call before any function is loaded. */
[[nodiscard]] bool cpu_set_start(struct probe *probe, const struct cpus *lists, size_t count);
