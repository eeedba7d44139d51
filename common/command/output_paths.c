#include "command/output_paths.h"

#include <string.h>
#include <unistd.h>

#include "base/file_identity.h"

struct output_path {
	const char *option_name, *path;
	struct file_identity identity;
};

static ARRAY_OF(struct output_path) outputs;

static struct output_path *find_output(const char *option_name)
{
	FOR_EACH (output, outputs) {
		if (strcmp(output->option_name, option_name) == 0)
			return output;
	}
	return nullptr;
}

bool option_output_path(const struct option_spec *option, const char *text)
{
	/* The last value of a repeated option applies. */
	struct output_path *output =
		find_output(option->name) ?: APPEND(outputs, (struct output_path){});

	*output = (struct output_path){ option->name, text, file_identify(text) };
	return option_text(option, text);
}

/* Returns the description of the output, other than `excluded`, that is this file; or NULL. */
[[nodiscard]] static char *describe_conflict(const struct file_identity *identity,
					     const struct output_path *excluded)
{
	FOR_EACH (output, outputs) {
		if (output != excluded && file_identities_match(identity, &output->identity))
			return format_string("--%s %s", output->option_name, output->path);
	}
	if (find_output("output"))
		return nullptr;

	struct file_identity standard_output = file_identify_descriptor(STDOUT_FILENO);
	return file_identities_match(identity, &standard_output) ? must(strdup("stdout")) : nullptr;
}

bool output_paths_check_distinct(void)
{
	FOR_EACH (output, outputs) {
		AUTO_FREE char *conflict = describe_conflict(&output->identity, output);

		if (conflict)
			return fail("--%s %s and %s are the same file; give each output its own",
				    output->option_name, output->path, conflict);
	}
	return true;
}

bool output_paths_check_input(const char *path)
{
	struct file_identity identity = file_identify(path);
	AUTO_FREE char *conflict = describe_conflict(&identity, nullptr);

	return !conflict ||
	       fail("%s and the input %s are the same file; write to another", conflict, path);
}

bool output_paths_check_inputs(const strings *paths)
{
	FOR_EACH (path, *paths) {
		if (!output_paths_check_input(*path))
			return false;
	}
	return true;
}

bool output_paths_check_executable(const char *name)
{
	if (strchr(name, '/'))
		return output_paths_check_input(name);

	AUTO_FREE char *directories = must(strdup(getenv("PATH") ?: "/bin:/usr/bin"));
	for (char *rest = directories; rest;) {
		const char *directory = strsep(&rest, ":");
		AUTO_FREE char *path = format_string("%s/%s", *directory ? directory : ".", name);

		if (access(path, X_OK) == 0)
			return output_paths_check_input(path);
	}
	return true;
}
