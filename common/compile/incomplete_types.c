#include "compile/incomplete_types.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

constexpr size_t PREPROCESSED_SIZE_LIMIT = 256 << 20;

/* Only the preprocessor can tell which types the headers define under the kernel's configuration.
 */
[[nodiscard]] static char *preprocess(const struct toolchain *toolchain,
				      const struct preamble *preamble, const strings *flags)
{
	AUTO_FREE char *source = format_string("%s%s" HELPER_END_OF_HEADERS "\n%s",
					       toolchain->request->prologue ?: "",
					       preamble->directives, preamble->rest);
	AUTO_CLOSE int output_file = file_in_memory("", 0);
	AUTO_STRINGS strings all_flags = {}, sources = {};
	struct helper_output output;
	struct helper helper;

	FOR_EACH (flag, *flags)
		strings_add(&all_flags, "%s", *flag);
	strings_add(&all_flags, "-E");
	strings_add(&all_flags, "-P");
	if (output_file < 0 ||
	    !toolchain_start(toolchain, "precompile", &all_flags, output_file, &helper))
		return nullptr;
	helper_feed(&helper, source);

	bool succeeded = toolchain_finish(toolchain, &helper, &output, &sources);
	helper_output_release(&output);
	return succeeded && lseek(output_file, 0, SEEK_SET) == 0
		       ? file_read_descriptor(output_file, PREPROCESSED_SIZE_LIMIT, nullptr)
		       : nullptr;
}

[[nodiscard]] static char *declare_from_btf(const char *preprocessed, int interrupt)
{
	char *arguments[] = { "declare", KERNEL_BTF_PATH };
	struct helper_output output;
	struct helper helper;
	char *declarations = nullptr;

	if (!helper_start(&helper, &(strings){ arguments, countof(arguments), 0 }, -1))
		return nullptr;
	helper_feed(&helper, preprocessed);
	if (helper_finish(&helper, interrupt, &output) &&
	    (output.result_size || fail("BTF has none of them")))
		declarations = format_string("#line 1 \"/virtual/btf_types.h\"\n%s", output.result);
	helper_output_release(&output);
	return declarations;
}

char *incomplete_types_declare(const struct toolchain *toolchain, const struct preamble *preamble,
			       const strings *flags)
{
	const struct compile_request *request = toolchain->request;

	/* The running kernel's BTF says nothing about the types of another kernel. */
	if (request->headers->source >= HEADERS_BTF || request->headers->foreign ||
	    !file_exists(KERNEL_BTF_PATH))
		return nullptr;

	uint64_t start_ns = monotonic_ns();
	AUTO_FREE char *compile_error = must(strdup(error_message()));
	AUTO_FREE char *preprocessed = preprocess(toolchain, preamble, flags);
	char *declarations =
		preprocessed ? declare_from_btf(preprocessed, request->interrupt) : nullptr;

	log_verbose("incomplete types: %s, in %.0f ms",
		    declarations ? "declared from BTF" : error_message(),
		    milliseconds_since(start_ns));
	error_set("%s", compile_error);
	return declarations;
}
