#include "system/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/memory.h"

constexpr size_t FILE_LIMIT = 64 << 20;

[[nodiscard]] static int open_root(void)
{
	if (file_exists(TRACEFS_PATH "/events"))
		return open(TRACEFS_PATH, O_PATH | O_CLOEXEC);

	AUTO_CLOSE int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

[[nodiscard]] static char *read_file(const char *path)
{
	AUTO_CLOSE int root = open_root();

	if (root < 0 && error_is_descriptor_limit()) {
		error_set_errno("cannot open tracefs");
		return nullptr;
	}
	if (root < 0) {
		error_set("cannot reach tracefs: %m; mount it on " TRACEFS_PATH
			  " and make it readable");
		errno = EACCES;
		return nullptr;
	}

	AUTO_CLOSE int descriptor = openat(root, path, O_RDONLY | O_CLOEXEC);
	if (descriptor >= 0)
		return file_read_descriptor(descriptor, FILE_LIMIT, nullptr);
	error_set_errno("cannot open %s in tracefs", path);
	return nullptr;
}

char *tracefs_read_event(const char *category, const char *name, const char *file)
{
	AUTO_FREE char *path = format_string("events/%s/%s/%s", category, name, file);
	char *text = read_file(path);

	if (!text && errno == ENOENT)
		error_set("this kernel has no tracepoint %s:%s", category, name);
	return text;
}

strings tracefs_read_lines(const char *path)
{
	AUTO_FREE char *text = read_file(path);
	strings lines = {};

	for (char *rest = text; rest && *rest;)
		APPEND(lines, must(strdup(strsep(&rest, "\n"))));
	return lines;
}

strings tracefs_list_events(void)
{
	return tracefs_read_lines("available_events");
}
