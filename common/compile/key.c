#include "compile/key.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "compile/codec.h"
#include "compile/helper.h"
#include "compile/source.h"
#include "system/cpus.h"
#include "system/tracefs.h"

static void add_optional(FILE *material, const char *string)
{
	encode_string(material, string ? string : "");
}

static void add_kernel(FILE *material)
{
	struct utsname kernel;
	size_t size = 0;
	/* They hold the build ID. */
	AUTO_FREE char *notes = file_read("/sys/kernel/notes", 1 << 20, &size);

	uname(&kernel);
	encode_string(material, kernel.release);
	encode_string(material, kernel.version);
	encode_string(material, kernel.machine);
	encode_bytes(material, notes, size);
}

/* A module that is reloaded can change its tracepoints under the same kernel. */
static void add_tracepoint(const char *category, const char *name, void *material)
{
	AUTO_FREE char *format = tracefs_read_event(category, name, "format");

	add_optional(material, format);
}

static void add_strings(FILE *material, const strings *list)
{
	encode_number(material, list->count);
	FOR_EACH (string, *list)
		encode_string(material, *string);
}

struct material {
	FILE *stream;
	char *bytes;
	size_t size;
};

static FILE *begin(struct material *material, const char *purpose)
{
	material->stream = must(open_memstream(&material->bytes, &material->size));
	encode_string(material->stream, purpose);
	add_kernel(material->stream);
	return material->stream;
}

static struct cache_key finish(struct material *material)
{
	fclose(material->stream);

	AUTO_FREE char *bytes = material->bytes;
	return cache_key_of(bytes, material->size);
}

static void add_toolchain(FILE *stream, const struct compile_request *request)
{
	/* Another installation may have another image format. */
	AUTO_FREE char *helper = file_installed_path(HELPER_PATH);

	add_optional(stream, helper);
	add_optional(stream, getenv("LD_LIBRARY_PATH"));
	encode_number(stream, request->headers->source);
	add_optional(stream, request->headers->source_tree);
	add_optional(stream, request->headers->build_tree);
	add_strings(stream, &request->defines);
	add_strings(stream, &request->warning_options);
}

struct cache_key key_of_kernel(void)
{
	struct material material;

	begin(&material, "kernel");
	return finish(&material);
}

struct cache_key key_of_preamble(const struct compile_request *request, const char *source_tree,
				 const char *directives, const strings *flags)
{
	struct material material;
	FILE *stream = begin(&material, "precompiled headers");

	add_toolchain(stream, request);
	encode_string(stream, source_tree);
	encode_string(stream, directives);
	add_strings(stream, flags);
	return finish(&material);
}

struct cache_key key_of_request(const struct compile_request *request, uint64_t constants)
{
	struct material material;
	FILE *stream = begin(&material, "image");
	struct cpus online = {};

	add_toolchain(stream, request);
	encode_string(stream, request->name);
	add_optional(stream, request->prologue);
	encode_string(stream, request->text);
	source_visit_tracepoints(request->text, add_tracepoint, stream);
	encode_number(stream, constants);
	for (size_t i = 0; i < request->parameters->count; i++) {
		encode_string(stream, request->parameters->items[i].name);
		if (constants >> i & 1)
			encode_number(stream, (uint64_t)request->parameters->items[i].value);
	}

	/*
	 * libbcc sizes BPF_PERF_OUTPUT by the first, and compiles the second into bpf_num_cpus().
	 */
	encode_number(stream, (uint64_t)cpus_count(cpus_possible()));
	if (strstr(request->text, "bpf_num_cpus") && cpus_online(&online))
		encode_number(stream, (uint64_t)cpus_count(&online));
	return finish(&material);
}
