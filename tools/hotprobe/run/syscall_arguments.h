/*
 * A system call's wrapper receives one pointer, to the caller's registers. libbcc reads a
 * function's parameters through that pointer only if the function's name starts with "syscall__".
 * So each function that is attached to a system call is compiled under such a name.
 */
#pragma once

#include "base/strings.h"
#include "compile/image.h"

/* The functions that the source defines with parameters after the context. */
strings syscall_arguments_find_functions(const char *source);
/* Returns a copy of `source` in which the definitions of `functions` have the prefix. */
[[nodiscard]] char *syscall_arguments_rename(const char *source, const strings *functions);
void syscall_arguments_restore_names(struct image *image, const strings *functions);
/* Whether libbcc would treat the function so under its own name. */
bool syscall_arguments_are_automatic(const char *function);
