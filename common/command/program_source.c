#include "command/program_source.h"

#include "base/file.h"
#include "command/output_paths.h"
#include "compile/includes.h"
#include "compile/lexer.h"
#include "compile/source.h"

#define PROGRAMS_DIRECTORY HOTPROBE_BIN_TO_DATA "/programs"

char *program_source_read_installed(const char *command_name)
{
	AUTO_FREE char *relative = format_string(PROGRAMS_DIRECTORY "/%s.c", command_name);
	AUTO_FREE char *path = file_installed_path(relative);

	return path ? source_read(path) : nullptr;
}

/* Map layouts can match by chance, and an older program would then give wrong numbers. */
[[nodiscard]] static bool check_interface(const char *path, const char *expanded,
					  const char *command_name)
{
	return text_has_identifier(expanded, "HOTPROBE_INTERFACE_2") ||
	       fail("%s is not from this version's --source: run `%s --source`, and repeat your "
		    "edit in that",
		    path, command_name);
}

char *program_source_read_edited(const char *path, const char *command_name)
{
	AUTO_FREE char *source = source_read(path);
	AUTO_FREE char *directory = source ? file_installed_path(PROGRAMS_DIRECTORY) : nullptr;
	AUTO_STRINGS strings files = {};

	if (!directory)
		return nullptr;
	if (token_first(source).kind == TOKEN_END) {
		error_set("%s is empty: start from a copy of --source", path);
		return nullptr;
	}
	strings_add(&files, "%s", path);

	char *expanded = includes_join(path, source, &(strings){ &directory, 1 }, &files);
	if (expanded && output_paths_check_inputs(&files) &&
	    check_interface(path, expanded, command_name))
		return expanded;
	free(expanded);
	return nullptr;
}
