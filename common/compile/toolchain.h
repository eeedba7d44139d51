/* Runs the helper with one request's headers and flags. */
#pragma once

#include "compile/compile.h"
#include "compile/helper.h"
#include "compile/kheaders.h"

struct toolchain {
	const struct compile_request *request;
	struct cache *cache; /* may be NULL */
	struct kheaders kheaders;
	/* By the clock that stamps files. */
	uint64_t started_unix_ns;
};

[[nodiscard]] bool toolchain_prepare(struct toolchain *toolchain);
const char *toolchain_source_tree(const struct toolchain *toolchain);

/* `action` is one of the helper's. helper_feed() comes between these two. */
[[nodiscard]] bool toolchain_start(const struct toolchain *toolchain, const char *action,
				   const strings *flags, int precompiled, struct helper *helper);
/* The files that it read are added to `sources`. */
[[nodiscard]] bool toolchain_finish(const struct toolchain *toolchain, struct helper *helper,
				    struct helper_output *output, strings *sources);
