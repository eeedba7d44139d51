#include "system/mapping.h"

#include <string.h>

#include "base/memory.h"

/* "START-END r-xp OFFSET MAJOR:MINOR INODE PATH" */
bool mapping_parse(const char *line, struct mapping *mapping)
{
	char *rest;

	*mapping = (struct mapping){ .start = strtoull(line, &rest, 16) };
	if (*rest != '-')
		return false;
	mapping->end = strtoull(rest + 1, &rest, 16);
	if (strnlen(rest, 6) < 6 || rest[3] != 'x')
		return false;
	mapping->offset = strtoull(rest + 5, &rest, 16);
	mapping->file.device = strtoull(rest, &rest, 16) << 32;
	mapping->file.device |= strtoull(rest + (*rest == ':'), &rest, 16);
	mapping->file.inode = strtoull(rest, &rest, 10);
	mapping->path = must(strdup(rest + strspn(rest, " ")));
	return true;
}
