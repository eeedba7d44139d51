#include "system/cgroup.h"

#include <dirent.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

/* mountinfo writes a space, tab, newline or backslash as a backslash and three octal digits. */
static char *take_field(char **line)
{
	char *field = strsep(line, " "), *to = field;

	if (!field)
		return "";
	for (const char *from = field; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)strtol((char[]){ from[1], from[2], from[3], '\0' }, nullptr,
					     8);
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

/* `fields` is the end of a line of mountinfo: "TYPE SOURCE OPTIONS". */
static bool is_hierarchy(char *fields, const char *controller)
{
	if (strcmp(take_field(&fields), *controller ? "cgroup" : "cgroup2") != 0)
		return false;
	take_field(&fields);
	while (*controller && fields) {
		if (strcmp(strsep(&fields, ","), controller) == 0)
			return true;
	}
	return !*controller;
}

char *cgroup_find_directory(const char *controller, const char *path)
{
	AUTO_FREE char *mounts = file_read_text("/proc/self/mountinfo");
	char *directory = nullptr;

	for (char *rest = mounts; rest;) {
		char *line = strsep(&rest, "\n"), *separator = strstr(line, " - ");

		if (!separator || !is_hierarchy(separator + strlen(" - "), controller))
			continue;
		/* The mount's ID, its parent's, and the device. */
		for (int i = 0; i < 3; i++)
			take_field(&line);

		/* A container may have only its own subtree mounted. */
		const char *root = take_field(&line), *mount_point = take_field(&line);
		const char *relative = strcmp(root, "/") == 0 ? path : text_after(path, root);

		/* The last match, because a later mount can hide an earlier one. */
		if (relative && (*relative == '/' || !*relative)) {
			free(directory);
			directory = format_string("%s%s", mount_point, relative);
		}
	}
	return directory;
}

bool cgroup_exceeds_depth(const char *directory, unsigned depth)
{
	AUTO_FREE char *statistics = file_read_text("%s/cgroup.stat", directory);
	const char *descendants = statistics ? text_after(statistics, "nr_descendants ") : nullptr;

	/* The count spares a walk of nearly every subtree. */
	if (!descendants || strtoull(descendants, nullptr, 10) <= depth)
		return false;
	if (depth == 0)
		return true;

	DIR *children = opendir(directory);
	bool exceeds = false;

	if (!children)
		return false;
	for (const struct dirent *entry; !exceeds && (entry = readdir(children));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;

		AUTO_FREE char *child = format_string("%s/%s", directory, entry->d_name);
		exceeds = cgroup_exceeds_depth(child, depth - 1);
	}
	closedir(children);
	return exceeds;
}
