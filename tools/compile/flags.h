/* The compiler flags that each source of headers needs, beyond libbcc's own. */
#pragma once

#include "base/strings.h"

struct target {
	const char *headers; /* as headers_source_name() gives it */
	const char *release;
	const char *source_tree, *build_tree;
};

/*
 * Appends to `flags`, which holds the caller's own. It also changes to the directory that libbcc
 * must start in.
 */
[[nodiscard]] bool flags_for_target(strings *flags, const struct target *target, const char *text);
/* Points Clang at the descriptors of compile/helper.h. */
void flags_for_descriptors(strings *flags, bool precompile);
