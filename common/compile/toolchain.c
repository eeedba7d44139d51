#include "compile/toolchain.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "compile/key.h"

bool toolchain_prepare(struct toolchain *toolchain)
{
	const struct compile_request *request = toolchain->request;

	toolchain->started_unix_ns = clock_ns(CLOCK_REALTIME_COARSE);
	return request->headers->source != HEADERS_KHEADERS ||
	       kheaders_unpack(&toolchain->kheaders, toolchain->cache, key_of_kernel(),
			       request->interrupt);
}

const char *toolchain_source_tree(const struct toolchain *toolchain)
{
	return toolchain->kheaders.tree ?: toolchain->request->headers->source_tree;
}

static void add_sources(const struct toolchain *toolchain, char *lines, strings *sources)
{
	const char *unpacked = toolchain->kheaders.tree;

	while (lines) {
		const char *path = strsep(&lines, "\n");

		/* The key already pins down what kheaders holds. */
		if (!*path || text_starts_with(path, "/virtual/") ||
		    text_starts_with(path, "/proc/") ||
		    (unpacked && (*path != '/' || text_starts_with(path, unpacked))))
			continue;
		/* libbcc compiles inside the tree. */
		if (*path == '/')
			strings_add(sources, "%s", path);
		else
			strings_add(sources, "%s/%s", toolchain_source_tree(toolchain), path);
	}
	strings_sort_unique(sources);
}

bool toolchain_start(const struct toolchain *toolchain, const char *action, const strings *flags,
		     int precompiled, struct helper *helper)
{
	const struct headers *headers = toolchain->request->headers;
	AUTO_STRINGS strings arguments = {};

	strings_add(&arguments, "%s", action);
	strings_add(&arguments, "%s", headers_source_name(headers->source));
	strings_add(&arguments, "%s", headers->release);
	strings_add(&arguments, "%s", toolchain_source_tree(toolchain));
	strings_add(&arguments, "%s", headers->build_tree ?: toolchain_source_tree(toolchain));
	FOR_EACH (define, toolchain->request->defines)
		strings_add(&arguments, "-D%s", *define);
	FOR_EACH (option, toolchain->request->warning_options)
		strings_add(&arguments, "-W%s", *option);
	FOR_EACH (flag, *flags)
		strings_add(&arguments, "%s", *flag);
	return helper_start(helper, &arguments, precompiled);
}

bool toolchain_finish(const struct toolchain *toolchain, struct helper *helper,
		      struct helper_output *output, strings *sources)
{
	if (!helper_finish(helper, toolchain->request->interrupt, output))
		return false;
	add_sources(toolchain, output->sources, sources);
	return true;
}
