/* How far apart two CPUs are. */
#pragma once

#define SYSFS_SYSTEM "/sys/devices/system"

enum distance {
	DISTANCE_SAME_CORE,
	DISTANCE_SHARED_L2,
	DISTANCE_SHARED_LLC,
	DISTANCE_SAME_NODE,
	DISTANCE_OTHER_NODE,
	DISTANCE_COUNT,
};

struct topology;

/* Each CPU is read from below `sysfs_system` when it is first asked about. */
struct topology *topology_new(const char *sysfs_system);
void topology_free(struct topology *topology);

enum distance topology_distance(struct topology *topology, int cpu, int other);

/* "shared_llc", for JSON and metrics. */
const char *distance_name(enum distance distance);
/* "shared LLC". */
const char *distance_phrase(enum distance distance);
