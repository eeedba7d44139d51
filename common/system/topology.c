#include "system/topology.h"

#include <glob.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "system/cpus.h"

/* For each distance, a number that the CPUs within that distance have in common; -1 if unknown. */
struct place {
	bool known;
	long group[DISTANCE_OTHER_NODE];
};

struct topology {
	const char *root;
	struct place places[CPUS_LIMIT];
};

static const struct {
	const char *name, *phrase;
} distances[] = {
	[DISTANCE_SAME_CORE] = { "same_core", "same core" },
	[DISTANCE_SHARED_L2] = { "shared_l2", "shared L2" },
	[DISTANCE_SHARED_LLC] = { "shared_llc", "shared LLC" },
	[DISTANCE_SAME_NODE] = { "same_node", "same node" },
	[DISTANCE_OTHER_NODE] = { "other_node", "other node" },
};

const char *distance_name(enum distance distance)
{
	return distances[distance].name;
}

const char *distance_phrase(enum distance distance)
{
	return distances[distance].phrase;
}

struct topology *topology_new(const char *sysfs_system)
{
	struct topology *topology = NEW(struct topology);

	topology->root = sysfs_system;
	return topology;
}

void topology_free(struct topology *topology)
{
	free(topology);
}

/* The number that the file starts with: for a list of CPUs, the lowest. */
[[nodiscard]] static long read_leading_number(const char *directory, const char *file)
{
	AUTO_FREE char *text = file_read_text("%s/%s", directory, file);

	return text ? strtol(text, nullptr, 10) : -1;
}

static void read_caches(const char *cpu_directory, struct place *place)
{
	long last_level = 2;

	for (int index = 0;; index++) {
		AUTO_FREE char *cache = format_string("%s/cache/index%d", cpu_directory, index);
		long level = read_leading_number(cache, "level");

		if (level < 0)
			return;
		if (level == 2)
			place->group[DISTANCE_SHARED_L2] =
				read_leading_number(cache, "shared_cpu_list");
		if (level > last_level) {
			place->group[DISTANCE_SHARED_LLC] =
				read_leading_number(cache, "shared_cpu_list");
			last_level = level;
		}
	}
}

/* A kernel without NUMA has no such link, and one node. */
static long read_node(const char *cpu_directory)
{
	AUTO_FREE char *pattern = format_string("%s/node[0-9]*", cpu_directory);
	glob_t links;
	long node = 0;

	if (glob(pattern, 0, nullptr, &links) == 0) {
		node = strtol(basename(links.gl_pathv[0]) + strlen("node"), nullptr, 10);
		globfree(&links);
	}
	return node;
}

static const struct place *place_of(struct topology *topology, int cpu)
{
	struct place *place = &topology->places[cpu % CPUS_LIMIT];

	if (!place->known) {
		AUTO_FREE char *directory = format_string("%s/cpu/cpu%d", topology->root, cpu);

		*place = (struct place){ .group = { -1, -1, -1, read_node(directory) } };
		place->group[DISTANCE_SAME_CORE] =
			read_leading_number(directory, "topology/thread_siblings_list");
		read_caches(directory, place);
		/* A CPU that is offline has no topology, and is asked about again. */
		place->known = place->group[DISTANCE_SAME_CORE] >= 0;
	}
	return place;
}

enum distance topology_distance(struct topology *topology, int cpu, int other)
{
	const long *ours = place_of(topology, cpu)->group,
		   *theirs = place_of(topology, other)->group;
	enum distance distance = DISTANCE_SAME_CORE;

	while (distance < DISTANCE_OTHER_NODE &&
	       (ours[distance] < 0 || ours[distance] != theirs[distance]))
		distance++;
	return distance;
}
