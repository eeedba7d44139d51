/* Finds and inspects the directories of cgroups. */
#pragma once

/*
 * The directory of a path as /proc/PID/cgroup shows it, or NULL if no mount contains it.
 * `controller` names a v1 hierarchy, and is empty for v2.
 */
[[nodiscard]] char *cgroup_find_directory(const char *controller, const char *path);

/* Whether a v2 cgroup has a descendant more than `depth` levels below it. */
bool cgroup_exceeds_depth(const char *directory, unsigned depth);
