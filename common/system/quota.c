#include "system/quota.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "system/cgroup.h"

/* A line is "ID:CONTROLLERS:PATH". That of v2 has no controllers, and comes last. */
char *quota_find_cgroup(pid_t pid)
{
	AUTO_FREE char *lines = file_read_text("/proc/%d/cgroup", pid);

	for (char *rest = lines; rest;) {
		char *path = strsep(&rest, "\n");

		strsep(&path, ":");

		char *controllers = strsep(&path, ":");
		while (path && controllers) {
			const char *controller = strsep(&controllers, ",");

			if (!*controller || strcmp(controller, "cpu") == 0)
				return cgroup_find_directory(controller, path);
		}
	}
	return nullptr;
}

[[nodiscard]] static bool add_field(const char *statistics, const char *name, uint64_t unit_ns,
				    uint64_t *ns)
{
	const char *field = statistics ? strstr(statistics, name) : nullptr;

	if (field)
		*ns += strtoull(field + strlen(name), nullptr, 10) * unit_ns;
	return field != nullptr;
}

bool quota_read_throttled(const char *cgroup, uint64_t *ns)
{
	AUTO_FREE char *directory = realpath(cgroup, nullptr);
	bool found = false;

	*ns = 0;
	while (directory && file_exists("%s/cgroup.procs", directory)) {
		AUTO_FREE char *statistics = file_read_text("%s/cpu.stat", directory);

		found |= add_field(statistics, "\nthrottled_usec ", MICROSECOND, ns) ||
			 add_field(statistics, "\nthrottled_time ", 1, ns);
		if (!*directory)
			break;
		*strrchr(directory, '/') = '\0';
	}
	return found;
}
