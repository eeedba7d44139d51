/*
 * Names for addresses in processes. A process is read when it is first asked about, so ask soon;
 * what was read serves after it has exited, and reaches files that are deleted or in a container.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct user_symbols;

struct user_symbols *user_symbols_new(void);
void user_symbols_free(struct user_symbols *symbols);

/* Reads the process now, for questions that will come after it has exited. */
void user_symbols_remember(struct user_symbols *symbols, pid_t pid);

/* A function's name, demangled; else "file+0x1f20"; else "[unknown]". The caller frees it. */
char *user_symbols_name(struct user_symbols *symbols, pid_t pid, uint64_t address);
