/* Completes from BTF the types that the kernel's headers leave incomplete, such as struct rq. */
#pragma once

#include "compile/preamble.h"
#include "compile/toolchain.h"

/*
 * Returns the declarations to compile between the preamble's directives and the rest, or NULL if
 * there are none. It runs the helper twice, so it is for use after a compile has failed. That
 * compile's error message is preserved.
 */
[[nodiscard]] char *incomplete_types_declare(const struct toolchain *toolchain,
					     const struct preamble *preamble, const strings *flags);
