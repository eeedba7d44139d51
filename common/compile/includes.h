/*
 * Joins a user's own headers into the text, where libbcc will accept map calls in them, and where
 * the cache key sees them. The kernel's headers stay with the compiler.
 */
#pragma once

#include "base/strings.h"

constexpr int INCLUDE_DEPTH_LIMIT = 32;

/*
 * An include in quotes is looked for beside the file that has it, and any include in `directories`.
 * Each file that is read is appended to `files`, also if it then fails.
 */
[[nodiscard]] char *includes_join(const char *name, const char *text, const strings *directories,
				  strings *files);
