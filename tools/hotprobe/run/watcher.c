#include "watcher.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/log.h"

struct watcher {
	int inotify;
	/* These hold "WATCH/NAME". It is directories that are watched, since a rename replaces a
	 * file. */
	strings files;
	/* The directories on the way to each file, which can be replaced too. */
	strings ancestors;
	strings paths;           /* absolute */
	char *working_directory; /* as it was at the start, or NULL */
};

struct watcher *watcher_new(void)
{
	int inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (inotify < 0) {
		error_set_errno("cannot watch files");
		return nullptr;
	}

	struct watcher *watcher = NEW(struct watcher);
	watcher->inotify = inotify;
	watcher->working_directory = getcwd(nullptr, 0);
	return watcher;
}

void watcher_free(struct watcher *watcher)
{
	if (!watcher)
		return;
	close(watcher->inotify);
	strings_free(&watcher->paths);
	strings_free(&watcher->ancestors);
	strings_free(&watcher->files);
	free(watcher->working_directory);
	free(watcher);
}

int watcher_descriptor(const struct watcher *watcher)
{
	return watcher->inotify;
}

/* Watches each component of the path in its own directory, as far as they exist. */
static void watch_path(struct watcher *watcher, const char *path)
{
	for (const char *name = path; *(name += strspn(name, "/"));) {
		AUTO_FREE char *directory = format_string("%.*s.", (int)(name - path), path);
		size_t length = strcspn(name, "/");
		bool is_file = !name[length];
		int watch = inotify_add_watch(watcher->inotify, directory,
					      IN_MASK_ADD | IN_MOVED_TO |
						      (is_file ? IN_CLOSE_WRITE : IN_CREATE));

		if (watch >= 0)
			strings_add(is_file ? &watcher->files : &watcher->ancestors, "%d/%.*s",
				    watch, (int)length, name);
		else if (errno != ENOENT && (is_file || errno != EACCES))
			log_message("cannot watch %s: %m", path);
		name += length;
	}
}

static void watch_paths(struct watcher *watcher)
{
	strings_free(&watcher->files);
	strings_free(&watcher->ancestors);
	FOR_EACH (path, watcher->paths) {
		/* An editor may replace a symbolic link, or write through it. */
		AUTO_FREE char *target = realpath(*path, nullptr);

		watch_path(watcher, *path);
		if (target && strcmp(target, *path) != 0)
			watch_path(watcher, target);
	}
}

void watcher_set_files(struct watcher *watcher, const strings *files)
{
	strings_free(&watcher->paths);
	FOR_EACH (path, *files) {
		const char *directory = **path == '/' ? nullptr : watcher->working_directory;

		strings_add(&watcher->paths, "%s%s%s", directory ?: "", directory ? "/" : "",
			    *path);
	}
	watch_paths(watcher);
}

bool watcher_has_news(struct watcher *watcher)
{
	alignas(struct inotify_event) char buffer[4096];
	bool has_news = false, has_new_ancestor = false;

	for (ssize_t size; (size = read(watcher->inotify, buffer, sizeof(buffer))) > 0;) {
		for (const char *at = buffer; at < buffer + size;) {
			const struct inotify_event *event = (const void *)at;
			AUTO_FREE char *file =
				format_string("%d/%s", event->wd, event->len ? event->name : "");

			has_news |= (event->mask & IN_Q_OVERFLOW) ||
				    (!(event->mask & IN_CREATE) &&
				     strings_contain(&watcher->files, file));
			has_new_ancestor |= strings_contain(&watcher->ancestors, file);
			at += sizeof(*event) + event->len;
		}
	}
	if (!has_new_ancestor)
		return has_news;
	/* Relative paths are to mean the directory that now has the working directory's path. */
	if (watcher->working_directory && chdir(watcher->working_directory) != 0)
		log_verbose("cannot enter %s: %m", watcher->working_directory);
	/* If the file is not there yet, the new watches will report it. */
	watch_paths(watcher);
	return has_news || (watcher->paths.count && access(watcher->paths.items[0], F_OK) == 0);
}
