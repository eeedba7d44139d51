#pragma once

/* Unpacks a .tar.xz. Nothing in it can reach outside the directory. */
[[nodiscard]] bool unpack_archive(const char *path, const char *directory);
