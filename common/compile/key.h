/*
 * Cache keys. A key covers all that a compile depends on except the files that it reads: headers,
 * libbcc, LLVM and the helper are listed in the entry, and checked when it is loaded.
 */
#pragma once

#include "compile/compile.h"

/* This build of the running kernel. */
struct cache_key key_of_kernel(void);
/* `constants` has a bit for each parameter whose value is compiled in. */
struct cache_key key_of_request(const struct compile_request *request, uint64_t constants);
struct cache_key key_of_preamble(const struct compile_request *request, const char *source_tree,
				 const char *directives, const strings *flags);
