/* C source that gives a program what it needs from the kernel's BTF. */
#pragma once

/* For a compile with no headers: the types, macros and inline functions that `source` mentions. */
[[nodiscard]] char *btf_source_replace_headers(const char *btf_path, const char *source);

/*
 * For a compile with headers: the types that the program uses and the headers leave incomplete.
 * `preprocessed` has the headers, HELPER_END_OF_HEADERS and the program, in that order.
 */
[[nodiscard]] char *btf_source_complete_headers(const char *btf_path, const char *preprocessed);
