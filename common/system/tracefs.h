/*
 * Where tracefs is not mounted these use a mount that is attached nowhere, so the machine's mounts
 * stay as they were.
 */
#pragma once

#include "base/strings.h"

#define TRACEFS_PATH "/sys/kernel/tracing"

/* Reads events/CATEGORY/NAME/FILE. errno is ENOENT if there is no such tracepoint. */
[[nodiscard]] char *tracefs_read_event(const char *category, const char *name, const char *file);

/* Both give none, and set the error, if they cannot read. */
strings tracefs_read_lines(const char *path);
/* As "CATEGORY:NAME". */
strings tracefs_list_events(void);
