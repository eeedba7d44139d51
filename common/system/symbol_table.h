/* Names for ranges of addresses. */
#pragma once

#include <stdint.h>

struct symbol_table;

struct symbol_table *symbol_table_new(void);
void symbol_table_free(struct symbol_table *table);

/* A range also ends where the next begins. Of several at one address, the last added counts. */
void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size,
		      const char *name);

/* NULL if no range holds the address, or if `table` is NULL. `offset` may be NULL. */
const char *symbol_table_find(struct symbol_table *table, uint64_t address, uint64_t *offset);
