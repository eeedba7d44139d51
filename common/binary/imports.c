#include "binary/imports.h"

#include <libgen.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"
#include "binary/function_search.h"
#include "binary/symbol_names.h"
#include "system/elf_sections.h"

static void read_dynamic_strings(const struct binary *binary, int64_t tag, strings *values)
{
	Elf *elf = elf_file_get_handle(binary->file);
	struct elf_section section = {};
	GElf_Dyn entry;

	if (!elf_next_section(elf, SHT_DYNAMIC, &section))
		return;
	for (int i = 0; gelf_getdyn(section.data, i, &entry); i++) {
		if (entry.d_tag == tag)
			APPEND(*values,
			       must(strdup(elf_strptr(elf, section.header.sh_link, entry.d_un.d_val)
						   ?: "")));
	}
}

/* `list` has colons between its directories, and is modified. */
static struct binary *search_run_path(const struct binary *importer, char *list, const char *name)
{
	AUTO_FREE char *link = format_string("/proc/self/fd/%d", importer->descriptor);
	/* The kernel's name for a file in a container is not valid outside it. */
	AUTO_FREE char *path = text_starts_with(importer->path, "/proc/")
				       ? must(strdup(importer->path))
				       : realpath(link, nullptr);
	const char *origin = dirname(path);
	struct binary *library = nullptr;

	while (list && !library) {
		const char *directory = strsep(&list, ":");
		const char *rest =
			text_after(directory, "$ORIGIN") ?: text_after(directory, "${ORIGIN}");
		AUTO_FREE char *candidate =
			format_string("%s%s/%s", rest ? origin : "", rest ?: directory, name);

		library = binary_open(candidate, importer->pid);
	}
	return library;
}

static struct binary *open_library(const struct binary *importer, const char *name)
{
	AUTO_STRINGS strings run_paths = {};

	read_dynamic_strings(importer, DT_RUNPATH, &run_paths);
	read_dynamic_strings(importer, DT_RPATH, &run_paths);
	return (run_paths.count ? search_run_path(importer, run_paths.items[0], name) : nullptr)
		       ?: binary_open(name, importer->pid);
}

static bool has_dependency(const struct binary *root, const char *name)
{
	FOR_EACH (dependency, root->dependencies) {
		if (strcmp(dependency->name, name) == 0)
			return true;
	}
	return false;
}

static void add_dependencies(struct binary *root, const struct binary *importer)
{
	AUTO_STRINGS strings names = {};

	read_dynamic_strings(importer, DT_NEEDED, &names);
	FOR_EACH (name, names) {
		if (!has_dependency(root, *name))
			APPEND(root->dependencies,
			       (struct dependency){ must(strdup(*name)), importer });
	}
}

static bool find_export(struct binary *binary, const char *name, address_list *addresses)
{
	Elf *elf = elf_file_get_handle(binary->file);
	struct elf_section section = {};
	bool is_exported = false;
	GElf_Sym symbol;

	if (!elf_next_section(elf, SHT_DYNSYM, &section))
		return false;
	for (int i = 0; gelf_getsym(section.data, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF ||
		    strcmp(elf_strptr(elf, section.header.sh_link, symbol.st_name) ?: "", name) !=
			    0)
			continue;
		is_exported = true;
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			function_search_find_implementations(binary, symbol.st_value, addresses);
		else
			APPEND(*addresses, symbol.st_value);
	}
	return is_exported;
}

struct binary *imports_resolve(struct binary *root, const char *name, address_list *addresses)
{
	if (find_export(root, name, addresses))
		return root;
	if (!root->dependencies.count)
		add_dependencies(root, root);
	/* The search is breadth-first, and opens a library only when it gets there. */
	for (size_t i = 0; i < root->dependencies.count; i++) {
		struct dependency *dependency = &root->dependencies.items[i];
		struct binary *library = dependency->library;

		if (!library) {
			library = open_library(dependency->importer, dependency->name);
			if (!library)
				return nullptr;
			dependency->library = library;
			add_dependencies(root, library);
		}
		if (find_export(library, name, addresses))
			return library;
	}

	AUTO_FREE char *display_name = symbol_get_display_name(name);
	error_set("no library that it needs exports %s", display_name);
	return nullptr;
}
