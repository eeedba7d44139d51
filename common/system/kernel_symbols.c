#include "system/kernel_symbols.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "system/tracefs.h"

/* kallsyms has no sizes. This keeps an address in a hole from taking the name below it. */
constexpr size_t LARGEST_FUNCTION = 256 << 10;

struct reader {
	FILE *stream;
	char line[1024];
	uint64_t address;
	bool is_function;
	char *name; /* with the module after a tab */
};

[[nodiscard]] static bool reader_open(struct reader *reader, const char *path)
{
	reader->stream = fopen(path, "re");
	return reader->stream || fail_errno("cannot open %s", path);
}

[[nodiscard]] static bool reader_next(struct reader *reader)
{
	while (fgets_unlocked(reader->line, sizeof(reader->line), reader->stream)) {
		char *rest;

		reader->address = strtoull(reader->line, &rest, 16);
		if (strnlen(rest, 4) < 4)
			continue;
		reader->name = rest + 3;
		reader->name[strcspn(reader->name, "\n")] = '\0';
		reader->is_function =
			strchr("tTwW", rest[1]) && strcmp(reader->name, "_etext") != 0;
		/* The padding before each function would only double the table. */
		if (!text_starts_with(reader->name, "__pfx_"))
			return true;
	}
	return false;
}

struct kernel_symbols_loader {
	struct reader reader;
	struct symbol_table *table;
	uint64_t named_address, highest_address;
};

void kernel_symbols_close(struct kernel_symbols_loader **loader)
{
	if (*loader)
		fclose((*loader)->reader.stream);
	free(*loader);
	*loader = nullptr;
}

[[nodiscard]] static bool load_symbol(struct kernel_symbols_loader *loader)
{
	struct reader *reader = &loader->reader;

	if (!reader_next(reader))
		return false;
	/* Of an address's names the function's comes first, and the linker's marks last. */
	if (reader->address == loader->named_address)
		return true;

	char *tab = strchr(reader->name, '\t');
	if (tab)
		*tab = ' ';
	loader->named_address = reader->is_function ? reader->address : 0;
	loader->highest_address = MAX(loader->highest_address, reader->address);
	/* Data is there only to mark where the function before it ends. */
	symbol_table_add(loader->table, reader->address, reader->is_function ? LARGEST_FUNCTION : 0,
			 reader->is_function ? reader->name : "");
	return true;
}

void kernel_symbols_load_until(struct kernel_symbols_loader **loader, uint64_t address)
{
	while (*loader && (*loader)->highest_address <= address) {
		if (!load_symbol(*loader))
			kernel_symbols_close(loader);
	}
}

struct symbol_table *kernel_symbols_begin(const char *path, struct kernel_symbols_loader **loader)
{
	struct reader reader = {};

	*loader = nullptr;
	if (!reader_open(&reader, path))
		return nullptr;

	struct symbol_table *table = symbol_table_new();
	*loader = NEW(struct kernel_symbols_loader);
	**loader = (struct kernel_symbols_loader){ reader, table };
	kernel_symbols_load_until(loader, 0);
	if (*loader)
		return table;
	error_set(
		"%s hides its addresses; set kernel.kptr_restrict below 2 and run with CAP_SYSLOG",
		path);
	symbol_table_free(table);
	return nullptr;
}

struct symbol_table *kernel_symbols_load(const char *path)
{
	struct kernel_symbols_loader *loader;
	struct symbol_table *table = kernel_symbols_begin(path, &loader);

	kernel_symbols_load_until(&loader, UINT64_MAX);
	return table;
}

typedef bool name_test(const char *name, const char *pattern);

/* A .cold or .part piece is not where every call enters. */
static bool is_fragment(const char *name)
{
	return strstr(name, ".cold") || strstr(name, ".part");
}

/* Ends `name` at its tab, and returns the module after that. */
static const char *split_module(char *name)
{
	strsep(&name, "\t");
	if (!name || *name != '[')
		return "vmlinux";
	name[strcspn(name, "]")] = '\0';
	return name + 1;
}

static kernel_functions find(const char *path, const char *module, name_test *matches,
			     const char *pattern)
{
	kernel_functions found = {};
	struct reader reader;

	if (!reader_open(&reader, path))
		return found;
	while (reader_next(&reader)) {
		const char *own_module = split_module(reader.name);

		if (reader.is_function && (!module || strcmp(own_module, module) == 0) &&
		    matches(reader.name, pattern) && !is_fragment(reader.name))
			APPEND(found, (struct kernel_function){ must(strdup(reader.name)),
								reader.address });
	}
	fclose(reader.stream);
	return found;
}

static bool is_variant(const char *name, const char *function)
{
	const char *suffix = text_after(name, function);

	return suffix && (*suffix == '\0' || *suffix == '.');
}

kernel_functions kernel_functions_named(const char *path, const char *module, const char *function)
{
	return find(path, module, is_variant, function);
}

static bool matches_glob(const char *name, const char *glob)
{
	return fnmatch(glob, name, 0) == 0;
}

kernel_functions kernel_functions_matching(const char *path, const char *module, const char *glob)
{
	return find(path, module, matches_glob, glob);
}

/* kallsyms lists the names of one address together. */
static size_t count_aliases(const kernel_functions *all, size_t first)
{
	size_t end = first + 1;

	while (end < all->count && all->items[end].address &&
	       all->items[end].address == all->items[first].address)
		end++;
	return end - first;
}

kernel_functions kernel_functions_traceable(const char *module, const char *glob)
{
	kernel_functions all = kernel_functions_matching(KALLSYMS_PATH, module, "*"), kept = {};
	/* A kernel without ftrace has no such list, and allows a kprobe nearly anywhere. */
	AUTO_STRINGS strings traceable = tracefs_read_lines("available_filter_functions");

	FOR_EACH (name, traceable)
		(*name)[strcspn(*name, " ")] = '\0';
	strings_sort_unique(&traceable);

	/* ftrace knows a function by just one of its names, and it must be probed just once. */
	for (size_t first = 0, end; first < all.count; first = end) {
		const struct kernel_function *match = nullptr;
		bool is_traceable = !traceable.count;

		end = first + count_aliases(&all, first);
		for (size_t i = first; i < end && !match; i++)
			match = matches_glob(all.items[i].name, glob) ? &all.items[i] : nullptr;
		for (size_t i = first; i < end && match; i++)
			is_traceable |= strings_sorted_contain(&traceable, all.items[i].name);
		if (match && is_traceable)
			APPEND(kept, (struct kernel_function){ must(strdup(match->name)),
							       match->address });
	}
	kernel_functions_release(&all);
	return kept;
}

void kernel_functions_release(kernel_functions *functions)
{
	FOR_EACH (function, *functions)
		free(function->name);
	free(functions->items);
}
