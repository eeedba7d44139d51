#include "system/symbol_table.h"

#include <string.h>

#include "base/memory.h"

struct symbol {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* offset into `names`, which also gives the order of adding */
};

struct symbol_table {
	ARRAY_OF(struct symbol) symbols;
	size_t sorted_count;
	ARRAY_OF(char) names;
};

struct symbol_table *symbol_table_new(void)
{
	return NEW(struct symbol_table);
}

void symbol_table_free(struct symbol_table *table)
{
	if (!table)
		return;
	free(table->symbols.items);
	free(table->names.items);
	free(table);
}

void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size, const char *name)
{
	size_t length = strlen(name) + 1, used = table->names.count;
	const struct symbol *added =
		APPEND(table->symbols,
		       (struct symbol){ address, (uint32_t)MIN(size, UINT32_MAX), (uint32_t)used });

	memcpy(EXTEND(table->names, length), name, length);
	if (table->sorted_count + 1 == table->symbols.count &&
	    (added == table->symbols.items || added[-1].address <= address))
		table->sorted_count++;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

static void sort(struct symbol_table *table)
{
	if (table->sorted_count != table->symbols.count)
		SORT(table->symbols, compare_symbols);
	table->sorted_count = table->symbols.count;
}

const char *symbol_table_find(struct symbol_table *table, uint64_t address, uint64_t *offset)
{
	if (!table)
		return nullptr;
	sort(table);

	size_t low = 0, high = table->symbols.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const struct symbol *symbol = low ? &table->symbols.items[low - 1] : nullptr;
	if (!symbol || address - symbol->address >= symbol->size)
		return nullptr;
	if (offset)
		*offset = address - symbol->address;
	return table->names.items + symbol->name;
}
