/* Notices when files are saved, in place or by a rename over them or over their directory. */
#pragma once

#include "base/strings.h"

struct watcher;

[[nodiscard]] struct watcher *watcher_new(void);
void watcher_free(struct watcher *watcher);

int watcher_descriptor(const struct watcher *watcher);
/* In place of those before. A file need not exist yet. The first is the main one. */
void watcher_set_files(struct watcher *watcher, const strings *files);
/* Reads what has happened, and tells whether it was to one of the files. */
bool watcher_has_news(struct watcher *watcher);
