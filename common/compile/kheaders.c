#include "compile/kheaders.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "compile/headers.h"
#include "compile/helper.h"

[[nodiscard]] static bool unpack_beside(struct kheaders *kheaders, const char *prefix,
					int interrupt)
{
	AUTO_FREE char *tree = format_string("%s.XXXXXX", prefix);
	struct helper_output output = {};
	struct helper helper;

	if (!mkdtemp(tree))
		return fail_errno("cannot create %s", tree);
	*kheaders = (struct kheaders){ .tree = must(realpath(tree, nullptr)), .temporary = true };

	char *arguments[] = { "unpack", KHEADERS_PATH, kheaders->tree };
	bool unpacked = helper_start(&helper, &(strings){ arguments, countof(arguments), 0 }, -1);
	if (unpacked) {
		helper_feed(&helper, "");
		unpacked = helper_finish(&helper, interrupt, &output);
	}
	helper_output_release(&output);
	if (!unpacked)
		kheaders_release(kheaders);
	return unpacked;
}

static bool is_trusted_tree(const char *tree)
{
	AUTO_CLOSE int directory = open(tree, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return file_is_ours_alone(directory, S_IFDIR) &&
	       file_exists("%s/include/linux/kconfig.h", tree);
}

[[nodiscard]] static bool unpack_into_cache(struct kheaders *kheaders, const char *kept,
					    int interrupt)
{
	if (!is_trusted_tree(kept)) {
		if (!file_remove_tree(kept) || !unpack_beside(kheaders, kept, interrupt))
			return false;
		/* The copy still serves this run. */
		if (rename(kheaders->tree, kept) != 0)
			return true;
		free(kheaders->tree);
	}
	/* Tells the cache that it is in use. */
	utimensat(AT_FDCWD, kept, nullptr, 0);
	*kheaders = (struct kheaders){ .tree = must(strdup(kept)) };
	return true;
}

bool kheaders_unpack(struct kheaders *kheaders, const struct cache *cache, struct cache_key kernel,
		     int interrupt)
{
	if (cache) {
		AUTO_FREE char *kept = cache_path(cache, kernel, "kheaders");
		/* Many copies at once would overfill the cache, and be trimmed while in use. */
		AUTO_CLOSE int lock = cache_lock(cache);

		if (unpack_into_cache(kheaders, kept, interrupt))
			return true;
		log_verbose("cache: kheaders not stored: %s", error_message());
	}

	const char *temporary = getenv("TMPDIR");
	AUTO_FREE char *prefix = format_string("%s/hotprobe-kheaders",
					       temporary && *temporary ? temporary : P_tmpdir);
	return unpack_beside(kheaders, prefix, interrupt) ||
	       fail("cannot unpack " KHEADERS_PATH ": %s", error_message());
}

void kheaders_release(struct kheaders *kheaders)
{
	if (kheaders->temporary && !file_remove_tree(kheaders->tree))
		log_message("%s", error_message());
	free(kheaders->tree);
	*kheaders = (struct kheaders){};
}
