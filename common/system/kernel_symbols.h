/* The functions of the kernel and its modules, from kallsyms. */
#pragma once

#include "base/memory.h"
#include "system/symbol_table.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/* Names are "function" or "function [module]". Fails, saying why, if the addresses are hidden. */
[[nodiscard]] struct symbol_table *kernel_symbols_load(const char *path);

/* Loads in steps, since the kernel takes tens of milliseconds to list all its symbols. */
struct kernel_symbols_loader;

/* As kernel_symbols_load(), but the table is filled by kernel_symbols_load_until(). */
[[nodiscard]] struct symbol_table *kernel_symbols_begin(const char *path,
							struct kernel_symbols_loader **loader);
/*
 * Makes the table complete up to `address`, for the kernel without its modules. UINT64_MAX loads
 * all. At the end of the file it frees the loader and sets `*loader` to NULL, which it accepts.
 */
void kernel_symbols_load_until(struct kernel_symbols_loader **loader, uint64_t address);
void kernel_symbols_close(struct kernel_symbols_loader **loader);

struct kernel_function {
	char *name;
	uint64_t address; /* 0 if hidden */
};

typedef ARRAY_OF(struct kernel_function) kernel_functions;

/* In each search, `module` is a module's name, "vmlinux", or NULL for all. */

/* Those of that name, also with a suffix from the compiler, such as NAME.isra.0. */
kernel_functions kernel_functions_named(const char *path, const char *module, const char *function);
kernel_functions kernel_functions_matching(const char *path, const char *module, const char *glob);
/* Those of the running kernel that match, and that it lists as fit for a probe. */
[[nodiscard]] kernel_functions kernel_functions_traceable(const char *module, const char *glob);
void kernel_functions_release(kernel_functions *functions);
