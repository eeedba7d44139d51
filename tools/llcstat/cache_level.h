#pragma once

/* The cache that the kernel's generic cache events count on the CPU that `cpuinfo` describes. */
const char *cache_level_of(const char *cpuinfo);
