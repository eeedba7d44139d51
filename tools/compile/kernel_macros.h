/* The macros and inline functions that a program gets in place of the kernel's headers. */
#pragma once

#include <bpf/btf.h>

#include "base/strings.h"

#include "names.h"

/*
 * Appends to `definitions` the source of each one that `names` mentions but does not define. The
 * names that they use are added to `names`, so `definitions` must outlive it.
 */
void kernel_macros_select(const struct btf *btf, struct names **names, strings *definitions);
