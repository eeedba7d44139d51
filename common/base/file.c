#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

constexpr size_t TEXT_FILE_LIMIT = 16 << 20;

int file_open_regular(const char *path)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *same_file = format_string("/proc/self/fd/%d", handle);
	struct stat status;
	int descriptor = -1;

	if (handle >= 0 && fstat(handle, &status) == 0 && !S_ISREG(status.st_mode))
		error_set("%s is not a regular file", path);
	else if (handle < 0 || (descriptor = open(same_file, O_RDONLY | O_CLOEXEC)) < 0)
		error_set_errno("cannot open %s", path);
	return descriptor;
}

char *file_read_descriptor(int descriptor, size_t limit, size_t *size)
{
	struct stat status;
	size_t known_size =
		fstat(descriptor, &status) == 0 ? MIN((size_t)status.st_size, limit) : 0;
	size_t capacity = MAX(known_size + 1, 4096), used = 0;
	char *data = must(malloc(capacity));
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(descriptor, data + used, capacity - used))) > 0) {
		used += (size_t)got;
		if (used > limit)
			break;
		data = array_with_room(data, used, &capacity, 1);
	}
	if (got != 0) {
		if (got < 0)
			error_set("%m");
		else
			error_set("it is larger than the limit of %zu KiB", limit >> 10);
		free(data);
		return nullptr;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	if (descriptor < 0) {
		error_set_errno("cannot open %s", path);
		return nullptr;
	}

	char *data = file_read_descriptor(descriptor, limit, size);
	if (!data)
		error_set("cannot read %s: %s", path, error_message());
	return data;
}

char *file_read_text(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	size_t size;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	char *text = file_read(path, TEXT_FILE_LIMIT, &size);
	if (text && size && text[size - 1] == '\n')
		text[size - 1] = '\0';
	return text;
}

bool file_exists(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	return access(path, F_OK) == 0;
}

bool file_write_all(int descriptor, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			write(descriptor, (const char *)data + done, size - done));

		if (written < 0)
			return fail("%m");
		done += (size_t)written;
	}
	return true;
}

bool file_replace(const char *path, const void *data, size_t size, mode_t mode)
{
	AUTO_FREE char *partial = format_string("%s.XXXXXX", path);
	AUTO_CLOSE int descriptor = mkostemp(partial, O_CLOEXEC);

	if (descriptor >= 0 && fchmod(descriptor, mode) == 0 &&
	    file_write_all(descriptor, data, size) && rename(partial, path) == 0)
		return true;
	error_set_errno("cannot write %s", path);
	if (descriptor >= 0)
		unlink(partial);
	return false;
}

bool file_make_directories(const char *path, mode_t mode)
{
	AUTO_FREE char *prefix = format_string("%s/", path);

	if (access(prefix, F_OK) == 0)
		return true;
	for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(prefix, mode) != 0 && errno != EEXIST)
			return fail_errno("cannot create %s", prefix);
		*slash = '/';
	}
	return access(prefix, F_OK) == 0 || fail_errno("cannot create %s", path);
}

bool file_is_ours_alone(int descriptor, mode_t type)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 && (status.st_mode & S_IFMT) == type &&
	       status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

int file_in_memory(const void *data, size_t size)
{
	int descriptor = memfd_create("hotprobe", MFD_CLOEXEC);

	if (descriptor >= 0 && file_write_all(descriptor, data, size) &&
	    lseek(descriptor, 0, SEEK_SET) == 0)
		return descriptor;
	error_set_errno("cannot make a file in memory");
	close_indirect(&descriptor);
	return -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

bool file_remove_tree(const char *path)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
		return fail_errno("cannot remove %s", path);
	return true;
}

char *file_installed_path(const char *relative)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", nullptr);

	if (!self) {
		error_set_errno("cannot find where this program is installed: /proc/self/exe");
		return nullptr;
	}

	char *directory = dirname(self);

	for (; strncmp(relative, "../", 3) == 0; relative += 3)
		directory = dirname(directory);
	return format_string("%s/%s", directory, relative);
}
