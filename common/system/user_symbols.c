#include "system/user_symbols.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "system/demangle.h"
#include "system/elf_file.h"
#include "system/mapping.h"

/* An exec, or the reuse of a PID, goes unnoticed for no longer than this. */
constexpr uint64_t REREAD_NS = SECOND;
/* An address in no known mapping has the process read again, but not more often than this. */
constexpr uint64_t RETRY_NS = 10 * MILLISECOND;
constexpr uint64_t FORGET_NS = 30 * SECOND;
constexpr size_t JIT_MAP_LIMIT = 256 << 20;

struct file {
	struct file_key key;
	struct symbol_table *functions;
	uint64_t version; /* an inode's number is reused */
	uint64_t used_ns;
	UT_hash_handle hh;
};

struct process {
	pid_t key;
	ARRAY_OF(struct mapping) mappings;
	struct symbol_table *jit;
	uint64_t jit_version;
	bool jit_checked;
	uint64_t read_ns, used_ns;
	UT_hash_handle hh;
};

struct user_symbols {
	struct process *processes;
	struct file *files;
	uint64_t swept_ns;
};

struct user_symbols *user_symbols_new(void)
{
	return NEW(struct user_symbols);
}

static void clear_mappings(struct process *process)
{
	FOR_EACH (mapping, process->mappings)
		free(mapping->path);
	process->mappings.count = 0;
}

static void forget_unused(struct user_symbols *symbols, uint64_t before_ns)
{
	FOR_EACH_HASHED (process, symbols->processes) {
		if (process->used_ns >= before_ns)
			continue;
		clear_mappings(process);
		free(process->mappings.items);
		symbol_table_free(process->jit);
		HASHED_REMOVE(symbols->processes, process);
	}
	FOR_EACH_HASHED (file, symbols->files) {
		if (file->used_ns >= before_ns)
			continue;
		symbol_table_free(file->functions);
		HASHED_REMOVE(symbols->files, file);
	}
}

void user_symbols_free(struct user_symbols *symbols)
{
	if (symbols)
		forget_unused(symbols, UINT64_MAX);
	free(symbols);
}

static void read_mappings(struct process *process, uint64_t now_ns)
{
	AUTO_FREE char *maps = file_read_text("/proc/%d/maps", process->key);

	process->read_ns = now_ns;
	if (!maps || !*maps)
		return;
	clear_mappings(process);
	process->jit_checked = false;
	for (char *rest = maps; rest;) {
		struct mapping mapping;

		if (mapping_parse(strsep(&rest, "\n"), &mapping))
			APPEND(process->mappings, mapping);
	}
}

static struct mapping *find_mapping(const struct process *process, uint64_t address)
{
	FOR_EACH (mapping, process->mappings) {
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return nullptr;
}

/* Whether the file is open and differs from `version`, which is brought up to date. */
static bool has_changed(int descriptor, uint64_t *version)
{
	uint64_t before = *version;
	struct stat status;

	if (descriptor >= 0 && fstat(descriptor, &status) == 0)
		*version = XXH3_64bits_withSeed(&status.st_mtim, sizeof(status.st_mtim),
						(uint64_t)status.st_size);
	return *version != before;
}

static void read_file(struct file *file, pid_t pid, const struct mapping *mapping)
{
	AUTO_FREE char *root = format_string("/proc/%d/root", pid);
	AUTO_FREE char *mapped = format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					       mapping->start, mapping->end);
	AUTO_FREE char *by_name = format_string("%s%s", root, mapping->path);
	AUTO_CLOSE int descriptor = file_open_regular(mapped);
	struct stat status;

	/* The first needs CAP_SYS_ADMIN, and only it reaches a deleted file. */
	if (descriptor < 0)
		descriptor = file_open_regular(by_name);
	/* The process has gone, but the file may be at the same path for us. */
	if (descriptor < 0 && stat(mapping->path, &status) == 0 &&
	    status.st_ino == mapping->file.inode) {
		descriptor = file_open_regular(mapping->path);
		*root = '\0';
	}
	if (has_changed(descriptor, &file->version)) {
		symbol_table_free(file->functions);
		file->functions = elf_read_functions(descriptor, root);
	}
}

/* A runtime writes lines of "START SIZE NAME" to /tmp/perf-PID.map, by its own /tmp and PID. */
static void read_jit_map(struct process *process)
{
	AUTO_FREE char *status = file_read_text("/proc/%d/status", process->key);
	char *ids = status ? strstr(status, "\nNSpid:\t") : nullptr;
	long own_pid = process->key;

	if (ids) {
		*strchrnul(ids + 1, '\n') = '\0';
		own_pid = strtol(strrchr(ids, '\t'), nullptr, 10);
	}

	AUTO_FREE char *path =
		format_string("/proc/%d/root/tmp/perf-%ld.map", process->key, own_pid);
	AUTO_CLOSE int descriptor = file_open_regular(path);
	if (!has_changed(descriptor, &process->jit_version))
		return;

	AUTO_FREE char *map = file_read_descriptor(descriptor, JIT_MAP_LIMIT, nullptr);
	symbol_table_free(process->jit);
	process->jit = symbol_table_new();
	for (char *rest = map; rest;) {
		char *line = strsep(&rest, "\r\n");
		uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

		if (*line == ' ')
			symbol_table_add(process->jit, start, size, line + 1);
	}
}

static char *name_in_file(struct user_symbols *symbols, const struct process *process,
			  struct mapping *mapping, uint64_t address)
{
	struct file *file = HASHED_ENSURE(symbols->files, &mapping->file);
	uint64_t offset = address - mapping->start + mapping->offset;

	if (!mapping->checked || !file->used_ns)
		read_file(file, process->key, mapping);
	mapping->checked = true;
	file->used_ns = process->used_ns;

	const char *name = symbol_table_find(file->functions, offset, nullptr);
	return name ? demangle_symbol(name) ?: must(strdup(name))
		    : format_string("%s+0x%" PRIx64, basename(mapping->path), offset);
}

void user_symbols_remember(struct user_symbols *symbols, pid_t pid)
{
	struct process *process = HASHED_ENSURE(symbols->processes, &pid);

	process->used_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
	read_mappings(process, process->used_ns);
}

char *user_symbols_name(struct user_symbols *symbols, pid_t pid, uint64_t address)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (now_ns - symbols->swept_ns > FORGET_NS) {
		forget_unused(symbols, symbols->swept_ns);
		symbols->swept_ns = now_ns;
	}

	struct process *process = HASHED_ENSURE(symbols->processes, &pid);
	process->used_ns = now_ns;
	if (now_ns - process->read_ns > (find_mapping(process, address) ? REREAD_NS : RETRY_NS))
		read_mappings(process, now_ns);

	struct mapping *mapping = find_mapping(process, address);
	if (!process->jit_checked && mapping) {
		read_jit_map(process);
		process->jit_checked = true;
	}

	const char *name = symbol_table_find(process->jit, address, nullptr);
	if (name)
		return must(strdup(name));
	if (mapping && mapping->file.inode)
		return name_in_file(symbols, process, mapping, address);
	return must(strdup(mapping && *mapping->path ? mapping->path : "[unknown]"));
}
