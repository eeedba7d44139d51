#include <string.h>

#include "base/file.h"
#include "command/usage.h"
#include "compile/cache.h"
#include "report/format.h"

#include "subcommands.h"

[[nodiscard]] static bool option_clear(const struct option_spec *option, const char *text)
{
	*(bool *)option->target = true;
	return strcmp(text, "clear") == 0 || fail("'%s' is not 'clear'", text);
}

[[nodiscard]] static bool show(bool clears)
{
	AUTO_FREE char *path = cache_default_path();
	struct cache_usage usage = {};

	/* Looking must not create it. */
	if (file_exists("%s", path)) {
		struct cache *cache = cache_open(path);

		if (!cache)
			return false;
		usage = cache_trim(cache, clears ? 0 : SIZE_MAX, UINT64_MAX);
		cache_close(cache);
	}
	if (clears && usage.items)
		return false;
	print_printable(stdout, path, strlen(path));
	printf(": %zu entries, %s of at most %s\n", usage.items, format_size(usage.bytes).text,
	       format_size(CACHE_SIZE_LIMIT).text);
	return true;
}

int cache_main(int argc, char **argv)
{
	bool clears = false;
	struct usage usage = {
		.name = "hotprobe cache",
		.synopsis = "[clear]",
		.summary = "Shows the compile cache, or empties it. HOTPROBE_CACHE_DIR moves it.",
		.examples = "  hotprobe cache\n  hotprobe cache clear\n",
		.operands =
			(struct option_spec[]){ { "action", .parse = option_clear, &clears }, {} },
	};

	usage_parse_plain(&usage, argc, argv);
	exit_after_printing(show(clears));
}
