/* The source-level names of C++ and Rust symbols. The caller frees each result. */
#pragma once

/* "shop::add(int)", or a Rust path without its hash. NULL if `symbol` is not mangled. */
[[nodiscard]] char *demangle_symbol(const char *symbol);
/* Of such a name, the qualified name alone: no return type, parameters or ABI tags. */
[[nodiscard]] char *demangle_strip_signature(const char *name);
