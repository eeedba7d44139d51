#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* For a path that another user controls: it opens no device or FIFO that is put there. */
[[nodiscard]] int file_open_regular(const char *path);

/* Reads to the end, and adds a NUL that `size` (which may be NULL) does not count. */
[[nodiscard]] char *file_read_descriptor(int descriptor, size_t limit, size_t *size);
[[nodiscard]] char *file_read(const char *path, size_t limit, size_t *size);
/* For the small files of /proc and /sys: the content without its last newline. */
[[nodiscard]] PRINTF_LIKE(1) char *file_read_text(const char *path_format, ...);
PRINTF_LIKE(1) bool file_exists(const char *path_format, ...);

[[nodiscard]] bool file_write_all(int descriptor, const void *data, size_t size);
/* Readers see the old content or all of the new. After a failure nothing is left behind. */
[[nodiscard]] bool file_replace(const char *path, const void *data, size_t size, mode_t mode);
/* As `mkdir -p`. */
[[nodiscard]] bool file_make_directories(const char *path, mode_t mode);
/* Whether it is of that type (S_IFREG, S_IFDIR), and no other user can write to it. */
bool file_is_ours_alone(int descriptor, mode_t type);
/* An anonymous file that holds the data, with its offset at the start. */
[[nodiscard]] int file_in_memory(const void *data, size_t size);
/* Follows no symbolic link. A path that does not exist is no error. */
[[nodiscard]] bool file_remove_tree(const char *path);
/* Returns the absolute form of a path that is relative to the directory of this executable. */
[[nodiscard]] char *file_installed_path(const char *relative);
