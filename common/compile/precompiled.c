#include "compile/precompiled.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "compile/key.h"

constexpr size_t SIZE_LIMIT = 256 << 20;

bool precompiled_open(struct precompiled *precompiled)
{
	*precompiled = (struct precompiled){ file_in_memory("", 0) };
	return precompiled->file >= 0;
}

[[nodiscard]] static bool empty(struct precompiled *precompiled)
{
	strings_free(&precompiled->sources);
	return ftruncate(precompiled->file, 0) == 0 && lseek(precompiled->file, 0, SEEK_SET) == 0;
}

[[nodiscard]] static bool make(struct precompiled *precompiled, const struct toolchain *toolchain,
			       const char *directives, const strings *flags)
{
	struct helper_output output;
	struct helper helper;

	if (!toolchain_start(toolchain, "precompile", flags, precompiled->file, &helper))
		return false;
	helper_feed(&helper, directives);

	bool made = toolchain_finish(toolchain, &helper, &output, &precompiled->sources);
	helper_output_release(&output);
	return made;
}

/* It names each header by its path, so it is of no use once that tree has gone. */
static const struct cache *cache_of(const struct toolchain *toolchain)
{
	return toolchain->kheaders.temporary ? nullptr : toolchain->cache;
}

[[nodiscard]] static bool load(struct precompiled *precompiled, const struct toolchain *toolchain)
{
	size_t size;
	AUTO_FREE char *bytes =
		cache_load(cache_of(toolchain), precompiled->key, &size, &precompiled->sources);

	return bytes && file_write_all(precompiled->file, bytes, size);
}

void precompiled_update(struct precompiled *precompiled, const struct toolchain *toolchain,
			const char *directives, const strings *flags)
{
	/* The types from BTF are few already, and depend on the whole text. */
	if (toolchain->request->headers->source >= HEADERS_BTF || getenv(NO_PRECOMPILED_VARIABLE))
		return;

	struct cache_key key = key_of_preamble(toolchain->request, toolchain_source_tree(toolchain),
					       directives, flags);
	uint64_t start_ns = monotonic_ns();

	if (strcmp(key.hex, precompiled->key.hex) == 0)
		return;
	precompiled->key = key;

	bool hit = empty(precompiled) && load(precompiled, toolchain);
	bool made = !hit && empty(precompiled) && make(precompiled, toolchain, directives, flags);
	precompiled->is_there = hit || made;
	precompiled->is_unstored = made;
	/* Truncating only releases memory: the file is not used unless is_there is set. */
	if (!precompiled->is_there)
		(void)empty(precompiled);
	log_verbose("precompiled headers: %s in %.0f ms",
		    hit    ? "hit"
		    : made ? "made"
			   : "not made",
		    milliseconds_since(start_ns));
}

void precompiled_store(struct precompiled *precompiled, const struct toolchain *toolchain)
{
	if (!precompiled->is_unstored || !cache_of(toolchain))
		return;
	precompiled->is_unstored = false;

	/* By its path, because the helper moves the offset of the descriptor that it shares. */
	AUTO_FREE char *path = format_string("/proc/self/fd/%d", precompiled->file);
	size_t size;
	AUTO_FREE char *bytes = file_read(path, SIZE_LIMIT, &size);
	if (bytes)
		cache_store(cache_of(toolchain), precompiled->key, bytes, size,
			    &precompiled->sources, toolchain->started_unix_ns);
}

void precompiled_release(struct precompiled *precompiled)
{
	close_indirect(&precompiled->file);
	strings_free(&precompiled->sources);
}
