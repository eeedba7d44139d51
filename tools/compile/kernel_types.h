#pragma once

#include <stdio.h>

#include <bpf/btf.h>

#include "names.h"

/*
 * Writes C declarations of the types in `btf` that the program with these `names` mentions, and of
 * those that it reaches through their members. All of BTF would take seconds to compile. The types
 * that `header_names`, which may be NULL, defines are used but not declared. It modifies `btf`.
 */
[[nodiscard]] bool kernel_types_declare(struct btf *btf, struct names *names,
					struct names *header_names, FILE *stream);
