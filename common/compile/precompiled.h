/*
 * libbcc parses the headers three times for each compile. Making a precompiled header parses them
 * once, so it pays even the first time, and later edits find it in the cache.
 */
#pragma once

#include "compile/toolchain.h"

/* Set to anything, this turns them off. */
#define NO_PRECOMPILED_VARIABLE "HOTPROBE_NO_PCH"

struct precompiled {
	int file; /* in memory, and shared with the helpers; empty if there is none */
	struct cache_key key;
	bool is_there, is_unstored;
	strings sources;
};

[[nodiscard]] bool precompiled_open(struct precompiled *precompiled);
/* Makes it match the directives and the flags. If it cannot, it is none: that only costs time. */
void precompiled_update(struct precompiled *precompiled, const struct toolchain *toolchain,
			const char *directives, const strings *flags);
/* Puts a new one in the cache. A compile need not wait for that. */
void precompiled_store(struct precompiled *precompiled, const struct toolchain *toolchain);
void precompiled_release(struct precompiled *precompiled);
