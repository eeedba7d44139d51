/* Finds the separate debug file of an ELF file, by its build ID or its .gnu_debuglink section. */
#pragma once

#include <gelf.h>

/* `elf` is open on `descriptor`, and `root` is "" or a process's root. -1 if there is none. */
[[nodiscard]] int debug_file_open(Elf *elf, int descriptor, const char *root);
