#include "compile/compile.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "compile/codec.h"
#include "compile/incomplete_types.h"
#include "compile/key.h"
#include "compile/lexer.h"
#include "compile/preamble.h"
#include "compile/precompiled.h"
#include "compile/source.h"
#include "system/tracefs.h"

struct job {
	const struct compile_request *request;
	struct toolchain toolchain;
	uint64_t constants;
	strings lacking;
	struct preamble preamble;
	char *btf_types; /* declarations of what the headers leave incomplete, or NULL */
	struct precompiled precompiled;
	struct helper_output output;
	strings sources;
};

/* The payload of an entry: which parameters were constants, then the image. */
[[nodiscard]] static struct image *load_entry(struct job *job)
{
	uint64_t constants = job->constants;
	struct decoder decoder = {};
	AUTO_FREE char *payload =
		cache_load(job->toolchain.cache, key_of_request(job->request, constants),
			   &decoder.left, nullptr);

	if (!payload)
		return nullptr;
	decoder.next = payload;
	job->constants |= decode_number(&decoder);
	return job->constants == constants ? image_decode(decoder.next, decoder.left) : nullptr;
}

[[nodiscard]] static struct image *load_cached(struct job *job)
{
	struct image *image = load_entry(job);

	/* If the text turned out to need more constants, the first entry only says which. */
	if (!image && job->constants != job->request->parameters->constants)
		image = load_entry(job);
	return image;
}

static void store(struct job *job)
{
	const struct toolchain *toolchain = &job->toolchain;
	uint64_t declared = job->request->parameters->constants;
	AUTO_FREE char *payload = nullptr;
	size_t size;
	FILE *stream = must(open_memstream(&payload, &size));

	encode_number(stream, job->constants);
	fwrite(job->output.result, 1, job->output.result_size, stream);
	fclose(stream);
	FOR_EACH (path, job->precompiled.sources)
		strings_add(&job->sources, "%s", *path);
	strings_sort_unique(&job->sources);

	cache_store(toolchain->cache, key_of_request(job->request, job->constants), payload, size,
		    &job->sources, toolchain->started_unix_ns);
	if (job->constants != declared)
		cache_store(toolchain->cache, key_of_request(job->request, declared), payload,
			    sizeof(job->constants), &(strings){}, toolchain->started_unix_ns);
}

/* The definitions of what `text` mentions. */
static strings flags_for(const struct job *job, const char *text)
{
	const struct parameters *parameters = job->request->parameters;
	strings flags = {};

	for (size_t i = 0; i < parameters->count; i++) {
		const struct parameter *parameter = &parameters->items[i];

		if (text && !text_has_identifier(text, parameter->name))
			continue;
		if (job->constants >> i & 1)
			strings_add(&flags, "-D%s=(%" PRId64 "LL)", parameter->name,
				    parameter->value);
		else
			strings_add(&flags, "-D%s=((long long)bpf_pseudo_fd(%d, %zu))",
				    parameter->name, PARAMETER_SOURCE_REGISTER, i);
	}
	FOR_EACH (macro, job->lacking) {
		if (!text || text_has_identifier(text, *macro))
			strings_add(&flags, "-D%s", *macro);
	}
	return flags;
}

[[nodiscard]] static bool learn_constants(struct job *job)
{
	const struct parameters *parameters = job->request->parameters;
	const char *messages = job->output.messages;
	uint64_t before = job->constants;

	for (size_t i = 0; i < parameters->count; i++) {
		AUTO_FREE char *note = format_string("#define %s ", parameters->items[i].name);

		if (strstr(messages, note) ||
		    text_has_identifier(messages, parameters->items[i].name))
			job->constants |= UINT64_C(1) << i;
	}
	return job->constants != before;
}

[[nodiscard]] static bool learn_lacking_fields(struct job *job)
{
	size_t before = job->lacking.count;
	char field[128], type[128];

	for (const char *at = job->output.messages; (at = strstr(at, "no member named '")); at++) {
		if (sscanf(at, "no member named '%127[^']' in 'struct %127[^']", field, type) != 2)
			continue;

		AUTO_FREE char *macro = format_string("LACKS_%s_%s", type, field);
		if (text_has_identifier(job->request->text, macro) &&
		    !strings_contain(&job->lacking, macro))
			strings_add(&job->lacking, "%s", macro);
	}
	return job->lacking.count != before;
}

[[nodiscard]] static bool learn_incomplete_types(struct job *job)
{
	if (job->btf_types || !strstr(job->output.messages, "incomplete"))
		return false;

	AUTO_STRINGS strings flags = flags_for(job, nullptr);
	job->btf_types = incomplete_types_declare(&job->toolchain, &job->preamble, &flags);
	return job->btf_types != nullptr;
}

[[nodiscard]] static bool attempt(struct job *job)
{
	const struct compile_request *request = job->request;
	struct precompiled *precompiled = &job->precompiled;
	AUTO_STRINGS strings preamble_flags = flags_for(job, job->preamble.directives);
	AUTO_STRINGS strings flags = flags_for(job, nullptr);
	AUTO_FREE char *numbered = nullptr;
	struct helper helper;
	size_t size;

	helper_output_release(&job->output);
	if (!toolchain_start(&job->toolchain, "compile", &flags, precompiled->file, &helper))
		return false;
	precompiled_update(precompiled, &job->toolchain, job->preamble.directives, &preamble_flags);

	FILE *stream = must(open_memstream(&numbered, &size));
	source_write_without_warnings(request->prologue, stream);
	if (job->btf_types && !precompiled->is_there)
		fputs(job->preamble.directives, stream);
	source_write_without_warnings(job->btf_types, stream);
	source_write_numbered(request->name,
			      precompiled->is_there || job->btf_types ? job->preamble.rest
								      : request->text,
			      request->headers->source >= HEADERS_BTF, stream);
	fclose(stream);

	helper_feed(&helper, numbered);
	precompiled_store(precompiled, &job->toolchain);
	return toolchain_finish(&job->toolchain, &helper, &job->output, &job->sources);
}

/* NULL unless a classic tracepoint lacks a field that the program names. */
static char *advise_on_tracepoint_field(const char *messages)
{
	const char *error = strstr(messages, "no member named '");
	char field[128], category[256];

	if (!error || sscanf(error, "no member named '%127[^']' in 'struct tracepoint__%255[^']",
			     field, category) != 2)
		return nullptr;

	char *separator = strstr(category, "__");
	if (!separator)
		return nullptr;
	*separator = '\0';

	AUTO_FREE char *format = tracefs_read_event(category, separator + 2, "format");
	AUTO_FREE char *dynamic_field = format_string("[] %s;", field);
	if (format && strstr(format, dynamic_field))
		return format_string("\nThe field %s is a __data_loc array: copy it with "
				     "TP_DATA_LOC_READ_STR(buffer, %s, sizeof(buffer)).",
				     field, field);
	return format_string("\n`hotprobe list -v %s:%s` shows the fields.", category,
			     separator + 2);
}

static char *advice_for(const struct job *job)
{
	static const char *const signs_of_a_missing_name[] = {
		"undeclared identifier", "implicit declaration", "incomplete",
		"no member named",       "unknown type name",
	};
	const struct headers *headers = job->request->headers;
	char *field_advice = advise_on_tracepoint_field(job->output.messages);

	if (field_advice)
		return field_advice;
	if (strstr(job->output.messages, "address of bit-field"))
		return format_string(
			"\nlibbcc cannot read a bit-field of the kernel: in hotprobe run, "
			"use HOTPROBE_READ_BITFIELD(pointer, member).");
	if (strstr(job->output.messages, "stack limit"))
		return format_string(
			"\nThe stack holds 512 bytes: keep large values in a BPF_PERCPU_ARRAY.");
	for (size_t i = 0; headers->source >= HEADERS_BTF && i < countof(signs_of_a_missing_name);
	     i++) {
		if (!strstr(job->output.messages, signs_of_a_missing_name[i]))
			continue;

		AUTO_FREE char *remedy = headers_remedy();
		return format_string("\n%s. If that name is the kernel's, %s.",
				     headers->source == HEADERS_BTF
					     ? "BTF has the kernel's types, but most macros and "
					       "inline functions are missing"
					     : headers->passed_over,
				     remedy);
	}
	return format_string("%s", "");
}

[[nodiscard]] static struct image *compile_afresh(struct job *job)
{
	if (!toolchain_prepare(&job->toolchain) || !precompiled_open(&job->precompiled))
		return nullptr;
	job->preamble = preamble_split(job->request->text);
	while (!attempt(job)) {
		if (!job->output.messages)
			return nullptr;
		if (learn_incomplete_types(job) || learn_lacking_fields(job) ||
		    learn_constants(job))
			continue;

		AUTO_FREE char *advice = advice_for(job);
		error_set("cannot compile %s:\n%s%s", job->request->name, error_message(), advice);
		return nullptr;
	}
	if (*job->output.messages)
		log_verbose("the compiler says:\n%s", job->output.messages);

	struct image *image = image_decode(job->output.result, job->output.result_size);
	if (image)
		store(job);
	return image;
}

struct image *compile(const struct compile_request *request, bool *cached)
{
	struct job job = {
		request, { request }, request->parameters->constants, .precompiled.file = -1
	};
	uint64_t start_ns = monotonic_ns();
	AUTO_FREE char *outcome = nullptr;

	if (request->use_cache) {
		AUTO_FREE char *path = cache_default_path();

		job.toolchain.cache = cache_open(path);
		outcome = must(strdup(job.toolchain.cache ? "miss" : error_message()));
	}

	struct image *image = load_cached(&job);
	*cached = image != nullptr;
	log_verbose("cache: %s, in %.2f ms", image ? "hit" : outcome ?: "off", milliseconds_since(start_ns));
	if (!image) {
		log_progress("compiling");
		image = compile_afresh(&job);
		log_progress(nullptr);
		log_verbose("compile: %.0f ms", milliseconds_since(start_ns));
	}

	strings_free(&job.sources);
	helper_output_release(&job.output);
	precompiled_release(&job.precompiled);
	preamble_release(&job.preamble);
	free(job.btf_types);
	strings_free(&job.lacking);
	kheaders_release(&job.toolchain.kheaders);
	cache_close(job.toolchain.cache);
	return image;
}
