#include "compile/headers.h"

#include <libgen.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"

const char *headers_source_name(enum headers_source source)
{
	static const char *const names[] = {
		[HEADERS_TREE] = "tree",
		[HEADERS_KHEADERS] = "kheaders",
		[HEADERS_BTF] = "btf",
		[HEADERS_NONE] = "none",
	};

	return names[source];
}

/* The string that a generated header gives the macro, or NULL. */
[[nodiscard]] static char *read_generated_string(const char *build_tree, const char *file,
						 const char *macro)
{
	AUTO_FREE char *text = file_read_text("%s/include/generated/%s", build_tree, file);
	const char *definition = text ? strstr(text, macro) : nullptr;
	const char *open = definition ? strchr(definition, '"') : nullptr;

	return open ? must(strndup(open + 1, strcspn(open + 1, "\""))) : nullptr;
}

static bool is_source_tree(const char *path)
{
	return file_exists("%s/include/linux/kconfig.h", path);
}

/* Debian's Makefile includes the common half's, which lies beside it wherever it was unpacked. */
[[nodiscard]] static char *sibling_named_by_makefile(const char *build_tree)
{
	AUTO_FREE char *makefile = file_read_text("%s/Makefile", build_tree);
	char *include = makefile ? strstr(makefile, "include ") : nullptr;

	if (!include)
		return nullptr;
	return format_string("%s/../%s", build_tree, basename(dirname(strsep(&include, "\n"))));
}

[[nodiscard]] static char *find_source_tree(const char *given, const char *build_tree)
{
	AUTO_FREE char *linked = format_string("%s/source", build_tree);
	AUTO_FREE char *given_copy = must(strdup(given));
	AUTO_FREE char *beside = format_string("%s/source", dirname(given_copy));
	const char *candidates[] = { build_tree, linked, beside };

	for (size_t i = 0; i < countof(candidates); i++) {
		if (is_source_tree(candidates[i]))
			return realpath(candidates[i], nullptr);
	}

	AUTO_FREE char *sibling = sibling_named_by_makefile(build_tree);
	return sibling && is_source_tree(sibling) ? realpath(sibling, nullptr) : nullptr;
}

/* The release alone is not enough: a kernel that is rebuilt with another config keeps it. */
[[nodiscard]] static bool check_describes_running_kernel(const struct headers *headers,
							 const char *path)
{
	struct utsname kernel;

	uname(&kernel);
	if (strcmp(headers->release, kernel.release) != 0)
		return fail("%s is for Linux %s, not the running %s", path, headers->release,
			    kernel.release);

	AUTO_FREE char *build =
		read_generated_string(headers->build_tree, "utsversion.h", "UTS_VERSION");
	if (!build)
		build = read_generated_string(headers->build_tree, "compile.h", "UTS_VERSION");
	if (build && strcmp(build, kernel.version) != 0)
		return fail("%s is for the build '%s' of Linux %s, not the running '%s'", path,
			    build, kernel.release, kernel.version);
	return true;
}

[[nodiscard]] static bool use_tree(struct headers *headers, const char *path, bool allow_foreign)
{
	headers->source = HEADERS_TREE;
	headers->build_tree = realpath(path, nullptr);
	if (!headers->build_tree)
		return fail_errno("%s", path);
	headers->release =
		read_generated_string(headers->build_tree, "utsrelease.h", "UTS_RELEASE");
	if (!headers->release)
		return fail("%s has no include/generated/utsrelease.h", path);
	headers->source_tree = find_source_tree(path, headers->build_tree);
	if (!headers->source_tree)
		return fail("%s has no include/linux/kconfig.h, nor a source tree that does", path);
	headers->foreign = !check_describes_running_kernel(headers, path);
	return !headers->foreign || allow_foreign;
}

[[nodiscard]] static bool use_kernel_itself(struct headers *headers, enum headers_source source)
{
	struct utsname kernel;

	uname(&kernel);
	headers->source = source;
	headers->release = must(strdup(kernel.release));
	if (source == HEADERS_KHEADERS)
		return true;
	headers->source_tree = file_installed_path(HOTPROBE_BIN_TO_DATA "/headers");
	if (!headers->source_tree)
		return false;
	headers->build_tree = must(strdup(headers->source_tree));
	/* Given no tree, libbcc would run modprobe and tar. */
	return is_source_tree(headers->source_tree) ||
	       fail("%s is missing; install hotprobe again", headers->source_tree);
}

[[nodiscard]] static bool use_best(struct headers *headers)
{
	struct utsname kernel;

	uname(&kernel);

	AUTO_FREE char *installed = format_string("/lib/modules/%s/build", kernel.release);
	if (use_tree(headers, installed, false))
		return true;
	headers_release(headers);

	enum headers_source source = file_exists(KHEADERS_PATH)     ? HEADERS_KHEADERS
				     : file_exists(KERNEL_BTF_PATH) ? HEADERS_BTF
								    : HEADERS_NONE;
	headers->passed_over =
		format_string("%s%s%s", error_message(),
			      source > HEADERS_KHEADERS ? "; there is no " KHEADERS_PATH : "",
			      source > HEADERS_BTF ? "; there is no " KERNEL_BTF_PATH : "");
	return use_kernel_itself(headers, source);
}

bool headers_find(struct headers *headers, const char *choice, bool allow_foreign)
{
	const char *origin = choice ? "--headers" : "BCC_KERNEL_SOURCE";

	*headers = (struct headers){};
	if (!choice)
		choice = getenv(origin);
	if (!choice || !*choice)
		return use_best(headers);

	if (strcmp(choice, "btf") == 0) {
		if (!file_exists(KERNEL_BTF_PATH))
			return fail("%s: this kernel has no BTF (" KERNEL_BTF_PATH ")", origin);
		return use_kernel_itself(headers, HEADERS_BTF);
	}
	return use_tree(headers, choice, allow_foreign) || fail("%s: %s", origin, error_message());
}

void headers_release(struct headers *headers)
{
	free(headers->source_tree);
	free(headers->build_tree);
	free(headers->release);
	free(headers->passed_over);
	*headers = (struct headers){};
}

char *headers_remedy(void)
{
	struct utsname kernel;

	uname(&kernel);
	return format_string("install the kernel's headers (linux-headers-%s on Debian and Ubuntu, "
			     "kernel-devel-%s on Fedora and RHEL), or try `modprobe kheaders`",
			     kernel.release, kernel.release);
}
