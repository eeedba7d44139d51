/* The macros whose values differ between kernels, but follow from BTF. */
#pragma once

#include <bpf/btf.h>

#include "names.h"

/* Returns #define lines, at least for each macro that `names` mentions and `btf` determines. */
[[nodiscard]] char *derived_constants_define(const struct btf *btf, struct names *names);
