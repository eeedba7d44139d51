#include "btf_source.h"

#include <string.h>

#include "base/strings.h"
#include "compile/helper.h"
#include "compile/source.h"
#include "system/tracefs.h"

#include "kernel_macros.h"
#include "kernel_types.h"
#include "libbcc.h"

/* Appends the field declarations, from which libbcc generates the tracepoint's struct. */
static void add_tracepoint_fields(const char *category, const char *name, void *fields)
{
	AUTO_FREE char *format = tracefs_read_event(category, name, "format");

	for (const char *field = format; field && (field = strstr(field, "\tfield:")); field++)
		strings_add(fields, "%.*s;", (int)strcspn(field, ";"), field);
}

[[nodiscard]] static char *write_declarations(struct btf *btf, struct names *names,
					      struct names *header_names,
					      const strings *definitions)
{
	char *declarations;
	size_t size;
	FILE *stream = must(open_memstream(&declarations, &size));
	bool declared = kernel_types_declare(btf, names, header_names, stream);

	FOR_EACH (definition, *definitions)
		fputs(*definition, stream);
	fclose(stream);
	if (declared)
		return declarations;
	free(declarations);
	return nullptr;
}

[[nodiscard]] static struct btf *read_btf(const char *path)
{
	struct btf *btf = btf__parse_raw(path);

	if (!btf)
		error_set_errno("cannot read %s", path);
	return btf;
}

char *btf_source_replace_headers(const char *btf_path, const char *source)
{
	struct btf *btf = read_btf(btf_path);
	const char *bpf_header = libbcc_bpf_header();
	AUTO_STRINGS strings fields = {}, definitions = {};
	struct names *names = nullptr;

	if (!btf)
		return nullptr;
	names_scan(&names, source, ~0U);
	if (bpf_header)
		names_scan(&names, bpf_header, NAME_DEFINED | NAME_DEFINED_AS_TAG);
	/* libbcc reads a kprobe's arguments from registers that the source need not name. */
	names_scan(&names, "struct pt_regs", NAME_AS_TAG);
	source_visit_tracepoints(source, add_tracepoint_fields, &fields);
	FOR_EACH (field, fields)
		names_scan(&names, *field, NAME_MENTIONED | NAME_AS_TAG);
	kernel_macros_select(btf, &names, &definitions);

	char *declarations = write_declarations(btf, names, nullptr, &definitions);
	names_free(names);
	btf__free(btf);
	return declarations;
}

char *btf_source_complete_headers(const char *btf_path, const char *preprocessed)
{
	const char *program = strstr(preprocessed, HELPER_END_OF_HEADERS);

	if (!program) {
		error_set("the preprocessed source has no " HELPER_END_OF_HEADERS);
		return nullptr;
	}

	struct btf *btf = read_btf(btf_path);
	if (!btf)
		return nullptr;

	AUTO_FREE char *headers = must(strndup(preprocessed, (size_t)(program - preprocessed)));
	struct names *names = nullptr, *header_names = nullptr;
	names_scan(&header_names, headers, ~0U);
	names_scan(&names, program, ~0U);

	char *declarations = write_declarations(btf, names, header_names, &(strings){});
	names_free(header_names);
	names_free(names);
	btf__free(btf);
	return declarations;
}
