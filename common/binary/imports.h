/* Finds the library that defines what a file imports, in the dynamic linker's search order. */
#pragma once

#include "binary/binary.h"

/*
 * Returns the first of `root` and its dependencies that exports `name`, or fails. `root` owns it.
 * Appends the address of each version of the function, or of each implementation of an IFUNC.
 */
[[nodiscard]] struct binary *imports_resolve(struct binary *root, const char *name,
					     address_list *addresses);
