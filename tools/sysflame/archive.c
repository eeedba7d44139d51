#include "archive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

/*
 * The SVG ends with "<!-- sysflame STEM ORDER IS_FIRST_IN_SERIES SIZE... -->", with the size of
 * each part before the mark. It is how a later run knows its own files: one that has been copied,
 * renamed or edited no longer agrees with it, and is left alone.
 *
 * ORDER is the Unix time in nanoseconds, raised above that of every capture in the directory, so
 * it increases even when the clock is set back.
 */
#define MARK_START "<!-- sysflame "
constexpr int MARK_LIMIT = 256;

static const char *const suffixes[PARTS] = {
	[PART_SVG] = ".svg",
	[PART_FOLDED] = ".folded",
	[PART_DIFF_SVG] = ".diff.svg",
	[PART_PPROF] = ".pb.gz",
};

static char *path_of(const char *directory, const char *stem, enum part part)
{
	bool is_here = strcmp(directory, ".") == 0;

	return format_string("%s%s%s%s", is_here ? "" : directory, is_here ? "" : "/", stem,
			     suffixes[part]);
}

bool archive_prepare(const char *directory)
{
	return file_make_directories(directory, 0777) &&
	       (faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) == 0 ||
		fail_errno("cannot write to the directory %s", directory));
}

/* Through a hidden name, so that nothing half-written has the real one. Sets errno. */
[[nodiscard]] static bool create(const char *directory, const char *path, const char *data,
				 size_t size, const char *ending)
{
	AUTO_FREE char *partial =
		format_string("%s/.sysflame-%d-%" PRIu64, directory, getpid(), monotonic_ns());
	AUTO_CLOSE int descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (descriptor < 0)
		return fail_errno("cannot write %s", path);

	/* Unlike rename, link fails if the name is taken. */
	bool created =
		(file_write_all(descriptor, data, size) &&
		 file_write_all(descriptor, ending, strlen(ending)) && link(partial, path) == 0) ||
		fail_errno("cannot write %s", path);
	int cause = errno;
	unlink(partial);
	errno = cause;
	return created;
}

static void withdraw(struct capture_files *files)
{
	int cause = errno;

	for (size_t part = 0; part < PARTS; part++) {
		if (files->parts[part].path)
			unlink(files->parts[part].path);
		free(files->parts[part].path);
		files->parts[part].path = nullptr;
	}
	errno = cause;
}

[[nodiscard]] static bool store_as(const char *directory, const char *stem, uint64_t order,
				   struct capture_files *files)
{
	AUTO_FREE char *mark =
		format_string(MARK_START "%s %" PRIu64 " %d %zu %zu %zu %zu -->\n", stem, order,
			      files->is_first_in_series, files->parts[PART_SVG].size,
			      files->parts[PART_FOLDED].size, files->parts[PART_DIFF_SVG].size,
			      files->parts[PART_PPROF].size);

	/* The SVG comes last, so whoever waits for it finds the rest. */
	for (enum part part = PARTS; part--;) {
		AUTO_FREE char *path = path_of(directory, stem, part);

		if (!files->parts[part].data)
			continue;
		if (!create(directory, path, files->parts[part].data, files->parts[part].size,
			    part == PART_SVG ? mark : "")) {
			withdraw(files);
			return false;
		}
		files->parts[part].path = must(strdup(path));
	}
	return true;
}

static bool is_taken(const char *directory, const char *stem)
{
	struct stat status;

	for (enum part part = 0; part < PARTS; part++) {
		AUTO_FREE char *path = path_of(directory, stem, part);

		if (lstat(path, &status) == 0)
			return true;
	}
	return false;
}

struct stored {
	char *stem;
	uint64_t order, sizes[PARTS];
	bool is_first_in_series;
};

[[nodiscard]] static bool read_mark(const char *directory, struct stored *stored)
{
	AUTO_FREE char *path = path_of(directory, stored->stem, PART_SVG);
	AUTO_FREE char *expected = format_string(MARK_START "%s ", stored->stem);
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	off_t size = descriptor < 0 ? -1 : lseek(descriptor, 0, SEEK_END);
	off_t offset = MAX(size - MARK_LIMIT, 0);
	char tail[MARK_LIMIT + 1] = "";

	char *mark = size > 0 && pread(descriptor, tail, MARK_LIMIT, offset) > 0
			     ? strstr(tail, expected)
			     : nullptr;
	if (!mark)
		return false;

	char *rest = mark + strlen(expected);
	stored->order = strtoull(rest, &rest, 10);
	stored->is_first_in_series = strtoull(rest, &rest, 10);
	for (size_t part = 0; part < PARTS; part++)
		stored->sizes[part] = strtoull(rest, &rest, 10);

	bool is_whole = stored->sizes[PART_SVG] == (uint64_t)(offset + (mark - tail)) &&
			strcmp(rest, " -->\n") == 0;
	stored->sizes[PART_SVG] = (uint64_t)size;
	return is_whole;
}

typedef ARRAY_OF(struct stored) stored_captures;

/* The captures that have a valid mark. Their names are kept in `stems`. */
static stored_captures list_captures(const char *directory, strings *stems)
{
	stored_captures captures = {};
	DIR *entries = opendir(directory);

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		size_t length = strspn(entry->d_name, "0123456789_");

		if (strcmp(entry->d_name + length, suffixes[PART_SVG]) == 0)
			strings_add(stems, "%.*s", (int)length, entry->d_name);
	}
	if (entries)
		closedir(entries);
	FOR_EACH (stem, *stems) {
		struct stored stored = { *stem };

		if (read_mark(directory, &stored))
			APPEND(captures, stored);
	}
	return captures;
}

static uint64_t find_next_order(const char *directory, uint64_t unix_ns)
{
	AUTO_STRINGS strings stems = {};
	AUTO_FREE_ARRAY stored_captures captures = list_captures(directory, &stems);
	uint64_t order = unix_ns;

	FOR_EACH (stored, captures)
		order = MAX(order, stored->order + 1);
	return order;
}

bool archive_store(const char *directory, struct capture_files *files)
{
	time_t seconds = (time_t)(files->unix_ns / SECOND);
	uint64_t order = find_next_order(directory, files->unix_ns);
	struct tm local;
	char time[32];

	strftime(time, sizeof(time), "%Y%m%d_%H%M%S", localtime_r(&seconds, &local));
	for (unsigned attempt = 1;; attempt++) {
		AUTO_FREE char *stem =
			attempt == 1 ? must(strdup(time)) : format_string("%s_%u", time, attempt);

		if (is_taken(directory, stem))
			continue;
		if (store_as(directory, stem, order, files))
			return true;
		if (errno != EEXIST)
			return false;
	}
}

static void remove_stored(const char *directory, const struct stored *stored)
{
	struct stat status;

	for (enum part part = PARTS; part--;) {
		AUTO_FREE char *path = path_of(directory, stored->stem, part);

		/* Only the folded file is ever written empty. */
		if ((stored->sizes[part] || part == PART_FOLDED) && lstat(path, &status) == 0 &&
		    S_ISREG(status.st_mode) && (uint64_t)status.st_size == stored->sizes[part] &&
		    unlink(path) != 0)
			log_message("cannot remove %s: %m", path);
	}
}

static int in_order_of_removal(const void *left, const void *right)
{
	const struct stored *a = left, *b = right;

	return COMPARE(a->is_first_in_series, b->is_first_in_series) ?: COMPARE(a->order, b->order);
}

void archive_trim(const char *directory, size_t keep, const struct capture_files *newest)
{
	AUTO_STRINGS strings stems = {};
	AUTO_FREE_ARRAY stored_captures captures = list_captures(directory, &stems);
	size_t remaining_count = captures.count;

	SORT(captures, in_order_of_removal);
	FOR_EACH (stored, captures) {
		AUTO_FREE char *path = path_of(directory, stored->stem, PART_SVG);

		if (remaining_count > keep && strcmp(path, newest->parts[PART_SVG].path) != 0) {
			remove_stored(directory, stored);
			remaining_count--;
		}
	}
}

void capture_files_release(struct capture_files *files)
{
	for (size_t part = 0; part < PARTS; part++) {
		free(files->parts[part].data);
		free(files->parts[part].path);
	}
}
