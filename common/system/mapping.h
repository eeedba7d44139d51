/* A line of /proc/PID/maps. */
#pragma once

#include <stdint.h>

struct file_key {
	uint64_t device, inode;
};

struct mapping {
	uint64_t start, end, offset;
	struct file_key file;
	char *path;
	/* For its user: whether the file has been looked at. */
	bool checked;
};

/* False unless it is a mapping of code. The caller frees the path. */
[[nodiscard]] bool mapping_parse(const char *line, struct mapping *mapping);
