#include "binary/binary_path.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "system/mapping.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

#ifdef __aarch64__
#define MULTIARCH_DIRECTORY "/usr/lib/aarch64-linux-gnu"
constexpr int32_t NATIVE_CACHE_FLAGS = 0x0a03;
#else
#define MULTIARCH_DIRECTORY "/usr/lib/x86_64-linux-gnu"
constexpr int32_t NATIVE_CACHE_FLAGS = 0x0303;
#endif

constexpr size_t CACHE_SIZE_LIMIT = 64 << 20;

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t entry_count, unused[6];
};

/* The offsets are from the header. */
struct cache_entry {
	int32_t flags;
	uint32_t name_offset, path_offset, os_version;
	uint64_t capabilities;
};

/* Returns an O_PATH descriptor. An absolute symbolic link stays below `root`. */
[[nodiscard]] static int resolve_path(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };

	if (!*root)
		return open(path, O_PATH | O_CLOEXEC);

	AUTO_CLOSE int directory = open(root, O_PATH | O_CLOEXEC);
	return directory < 0 ? -1 : (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

[[nodiscard]] static int open_regular(const char *root, const char *path)
{
	AUTO_CLOSE int handle = resolve_path(root, path);
	AUTO_FREE char *same_file = format_string("/proc/self/fd/%d", handle);

	return handle < 0 ? -1 : file_open_regular(same_file);
}

[[nodiscard]] static bool try_path(const char *root, const char *path, struct binary_path *found)
{
	int descriptor = open_regular(root, path);

	if (descriptor >= 0)
		*found = (struct binary_path){ format_string("%s%s", root, path),
					       must(strdup(root)), descriptor };
	return descriptor >= 0;
}

/* "c", "libc", "libc.so" and "libc.so.6" all name libc.so.6. "libssl.so.1" is not libssl.so.11. */
static bool is_library_named(const char *file_name, const char *name)
{
	const char *rest = text_after(file_name, name);

	if (!rest && text_starts_with(file_name, "lib"))
		rest = text_after(file_name + strlen("lib"), name);
	if (rest && !strstr(name, ".so"))
		rest = text_after(rest, ".so");
	return rest && (!*rest || (*rest == '.' && !rest[strspn(rest, ".0123456789")]));
}

/* Keeps the path whose file name has the highest version. */
static void consider_library(const char *directory, const char *path, const char *name, char **best)
{
	if (!is_library_named(basename(path), name) ||
	    (*best && strverscmp(basename(path), basename(*best)) <= 0))
		return;
	free(*best);
	*best = format_string("%s%s%s", directory, *directory ? "/" : "", path);
}

[[nodiscard]] static bool search_cache(const char *root, const char *name,
				       struct binary_path *found)
{
	AUTO_CLOSE int descriptor = open_regular(root, "/etc/ld.so.cache");
	size_t size = 0;
	AUTO_FREE char *content = file_read_descriptor(descriptor, CACHE_SIZE_LIMIT, &size);
	/* An older format may come first. */
	const char *start =
		content ? memmem(content, size, CACHE_MAGIC, strlen(CACHE_MAGIC)) : nullptr;
	AUTO_FREE char *best = nullptr;
	struct cache_header header;
	struct cache_entry entry;

	if (!start || (size -= (size_t)(start - content)) < sizeof(header))
		return false;
	memcpy(&header, start, sizeof(header));
	for (size_t i = 0; i < MIN(header.entry_count, (size - sizeof(header)) / sizeof(entry));
	     i++) {
		memcpy(&entry, start + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.flags == NATIVE_CACHE_FLAGS && entry.path_offset < size)
			consider_library("", start + entry.path_offset, name, &best);
	}
	return best && try_path(root, best, found);
}

[[nodiscard]] static bool search_library_directory(const char *root, const char *directory,
						   const char *name, struct binary_path *found)
{
	AUTO_CLOSE int handle = resolve_path(root, directory);
	AUTO_FREE char *same_directory = format_string("/proc/self/fd/%d", handle);
	AUTO_FREE char *best = nullptr;
	DIR *stream = opendir(same_directory);

	if (!stream)
		return false;
	for (const struct dirent *entry; (entry = readdir(stream));)
		consider_library(directory, entry->d_name, name, &best);
	closedir(stream);
	return best && try_path(root, best, found);
}

[[nodiscard]] static bool search_command_directory(const char *root, const char *directory,
						   const char *name, struct binary_path *found)
{
	AUTO_FREE char *path = format_string("%s/%s", directory, name);
	AUTO_CLOSE int handle = resolve_path(root, path);
	struct stat status;

	return handle >= 0 && fstat(handle, &status) == 0 &&
	       (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) && try_path(root, path, found);
}

typedef bool directory_search(const char *root, const char *directory, const char *name,
			      struct binary_path *found);

/* `list` has colons between its directories, and may be NULL. */
[[nodiscard]] static bool search_directories(const char *root, const char *list,
					     directory_search *search, const char *name,
					     struct binary_path *found)
{
	AUTO_FREE char *copy = must(strdup(list ?: ""));

	for (char *rest = copy; rest;) {
		const char *directory = strsep(&rest, ":");

		if (*directory && search(root, directory, name, found))
			return true;
	}
	return false;
}

/* Libraries are searched for in the dynamic linker's order. */
[[nodiscard]] static bool search_root(const char *root, const char *name, struct binary_path *found)
{
	if (strchr(name, '/'))
		return (!*root || *name == '/') && try_path(root, name, found);
	return search_directories(root, getenv("PATH"), search_command_directory, name, found) ||
	       search_directories(root, getenv("LD_LIBRARY_PATH"), search_library_directory, name,
				  found) ||
	       search_cache(root, name, found) ||
	       search_directories(root, MULTIARCH_DIRECTORY ":/lib64:/usr/lib64:/lib:/usr/lib",
				  search_library_directory, name, found);
}

/* Only map_files reaches a file that was deleted or replaced, but it needs CAP_SYS_ADMIN. */
[[nodiscard]] static bool try_mapping(pid_t pid, const char *root, const struct mapping *mapping,
				      struct binary_path *found)
{
	AUTO_FREE char *link = format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					     mapping->start, mapping->end);
	int descriptor = file_open_regular(link);

	if (descriptor < 0)
		return try_path(root, mapping->path, found);
	*found = (struct binary_path){ format_string("%s%s", root, mapping->path),
				       must(strdup(root)), descriptor };
	return true;
}

[[nodiscard]] static bool search_mappings(pid_t pid, const char *root, const char *name,
					  struct binary_path *found)
{
	AUTO_FREE char *maps = file_read_text("/proc/%d/maps", pid);
	struct mapping mapping;

	for (char *rest = maps; rest;) {
		if (!mapping_parse(strsep(&rest, "\n"), &mapping))
			continue;

		AUTO_FREE char *path = mapping.path;
		char *mark = strstr(path, " (deleted)");
		if (mark)
			*mark = '\0';
		if (mapping.file.inode &&
		    (strcmp(path, name) == 0 || strcmp(basename(path), name) == 0 ||
		     is_library_named(basename(path), name)) &&
		    try_mapping(pid, root, &mapping, found))
			return true;
	}
	return false;
}

/* The length of a leading "/proc/PID/root", or 0. */
static size_t measure_root_prefix(const char *name)
{
	const char *digits = text_after(name, "/proc/");
	const char *rest =
		digits ? text_after(digits + strspn(digits, "0123456789"), "/root/") : nullptr;

	return rest ? (size_t)(rest - 1 - name) : 0;
}

bool binary_path_open(const char *name, pid_t pid, struct binary_path *found)
{
	size_t prefix_length = measure_root_prefix(name);
	AUTO_FREE char *root = prefix_length ? must(strndup(name, prefix_length))
					     : format_string("/proc/%d/root", pid);

	if (prefix_length)
		return try_path(root, name + prefix_length, found) ||
		       fail_errno("cannot open %s", name);
	if ((*name != '/' && try_path("", name, found)) ||
	    (pid && (search_mappings(pid, root, name, found) || search_root(root, name, found))) ||
	    search_root("", name, found))
		return true;
	if (!strchr(name, '/') && !error_is_descriptor_limit())
		return fail("cannot open %s: it is not a file, a command on PATH or a library",
			    name);

	/* For its message. */
	AUTO_CLOSE int descriptor = file_open_regular(name);
	return false;
}
