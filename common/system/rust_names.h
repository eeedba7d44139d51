/* Rust's two symbol manglings: the legacy one (_ZN...17hHASHE) and v0 (_R...). */
#pragma once

/* The path, without hashes or generic arguments. NULL for any other symbol. The caller frees it. */
[[nodiscard]] char *rust_demangle(const char *symbol);
