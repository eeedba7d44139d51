/* The readers of /proc/stat, /proc/kallsyms and /proc/PID/maps. */
#include "fuzzing.h"

#include "base/file.h"
#include "sysflame/load.h"
#include "system/kernel_symbols.h"
#include "system/mapping.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = text_of(data, size);
	AUTO_CLOSE int file = file_in_memory(data, size);
	AUTO_FREE char *path = format_string("/proc/self/fd/%d", file);
	struct load *load = load_new(4, 1000);
	struct mapping mapping;

	load_add_reading(load, text + strlen(text) / 2, 10, 0);
	load_add_reading(load, text, 10, 1000);
	for (int cpu = 0; cpu < 4; cpu++)
		assert(load_of_cpu(load, cpu, 0).kernel_ns <= 1000);
	load_free(load);

	struct symbol_table *symbols = kernel_symbols_load(path);
	const char *name = symbol_table_find(symbols, 0xffffffff81000010, nullptr);
	assert(!name || !strchr(name, '\n'));
	symbol_table_free(symbols);

	if (mapping_parse(text, &mapping)) {
		assert(strlen(mapping.path) < size);
		free(mapping.path);
	}
	return 0;
}
