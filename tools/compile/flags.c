#include "flags.h"

#include <linux/version.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "compile/headers.h"
#include "compile/helper.h"

#include "btf_source.h"
#include "libbcc.h"

/* Kbuild's name for the architecture. */
#ifdef __x86_64__
#define KERNEL_ARCHITECTURE "x86"
#elifdef __aarch64__
#define KERNEL_ARCHITECTURE "arm64"
#elifdef __powerpc__
#define KERNEL_ARCHITECTURE "powerpc"
#elifdef __s390__
#define KERNEL_ARCHITECTURE "s390"
#elifdef __riscv
#define KERNEL_ARCHITECTURE "riscv"
#elifdef __loongarch__
#define KERNEL_ARCHITECTURE "loongarch"
#endif

static unsigned long version_code(const char *release)
{
	unsigned long parts[3] = {};
	char *end;

	for (size_t i = 0; i < countof(parts); i++, release = end + 1) {
		parts[i] = strtoul(release, &end, 10);
		if (*end != '.')
			break;
	}
	return KERNEL_VERSION(parts[0], parts[1], parts[2]);
}

static void add_build_tree(strings *flags, const char *tree)
{
	strings_add(flags, "-I%s/arch/" KERNEL_ARCHITECTURE "/include/generated", tree);
	strings_add(flags, "-I%s/include", tree);
	strings_add(flags, "-I%s/arch/" KERNEL_ARCHITECTURE "/include/generated/uapi", tree);
	strings_add(flags, "-I%s/include/generated/uapi", tree);
}

/* Returns `text` after a #define for each -D flag, whose value can name the kernel's constants. */
[[nodiscard]] static char *prepend_defines(const strings *flags, const char *text)
{
	char *source;
	size_t size;
	FILE *stream = must(open_memstream(&source, &size));

	FOR_EACH (flag, *flags) {
		const char *define = text_after(*flag, "-D");

		if (define)
			fprintf(stream, "#define %s\n", define);
	}
	fputs(text, stream);
	fclose(stream);
	return source;
}

[[nodiscard]] static bool add_types_from_btf(strings *flags, const char *text)
{
	AUTO_FREE char *source = prepend_defines(flags, text);
	AUTO_FREE char *declarations = btf_source_replace_headers(KERNEL_BTF_PATH, source);
	int descriptor = declarations ? file_in_memory(declarations, strlen(declarations)) : -1;

	strings_add(flags, "-DHOTPROBE_KERNEL_TYPES=\"/proc/self/fd/%d\"", descriptor);
	return descriptor >= 0;
}

/* Newer if it is larger, and has the last helper that libbcc's has. */
static bool has_newer_bpf_header(const char *tree)
{
	AUTO_FREE char *kernels = file_read_text("%s/include/uapi/linux/bpf.h", tree);
	const char *own = libbcc_bpf_header(), *last = nullptr;

	for (const char *at = own; at && (at = strstr(at, "\tFN(")); at++)
		last = at;
	return kernels && last && strlen(kernels) > strlen(own) &&
	       memmem(kernels, strlen(kernels), last, strcspn(last, ",)"));
}

/*
 * libbcc puts the current directory first on the include path, so it must not be the caller's. That
 * also lets a kernel's bpf.h replace libbcc's older one, which its other headers do not compile
 * with.
 */
[[nodiscard]] static bool choose_directory(strings *flags, const char *tree)
{
	AUTO_FREE char *redirection = nullptr;

	if (has_newer_bpf_header(tree)) {
		redirection = file_installed_path(HOTPROBE_LIBEXEC_TO_DATA "/kernel-bpf");
		strings_add(flags, "-D_UAPI__LINUX_BPF_H__=");
	}
	return chdir(redirection ?: "/") == 0 || fail_errno("cannot enter %s", redirection ?: "/");
}

bool flags_for_target(strings *flags, const struct target *target, const char *text)
{
	bool from_btf = strcmp(target->headers, headers_source_name(HEADERS_BTF)) == 0;
	bool typeless = strcmp(target->headers, headers_source_name(HEADERS_NONE)) == 0;

	/* The back end would crash on an array whose size is a parameter. */
	strings_add(flags, "-Werror=vla");
	/* And the linker on a function that does not exist. */
	strings_add(flags, "-Werror=implicit-function-declaration");
	strings_add(flags, "-ferror-limit=8");
	strings_add(flags, "-fdebug-compilation-dir=.");
	/* Warnings about the kernel's headers would bury those about the text. */
	strings_add(flags, "--system-header-prefix=");
	/*
	 * Clang merges adjacent bit-fields, such as the padding in a struct from BTF, into one wide
	 * integer. libbcc then switches to BPF's data layout, which before LLVM 18 aligns that
	 * integer differently, and every later member is silently read from the wrong offset.
	 */
	strings_add(flags, "-ffine-grained-bitfield-accesses");
	/* Without this, a struct that embeds another by its tag alone would silently lose it. */
	if (from_btf || version_code(target->release) >= KERNEL_VERSION(6, 19, 0)) {
		strings_add(flags, "-fms-extensions");
		strings_add(flags, "-Wno-microsoft-anon-tag");
	}

	if (strcmp(target->build_tree, target->source_tree) != 0)
		add_build_tree(flags, target->build_tree);
	if (from_btf || typeless) {
		strings_add(flags, "-DLINUX_VERSION_CODE=%lu", version_code(target->release));
		strings_add(flags, "-DPAGE_SHIFT=%d", __builtin_ctz((unsigned)getpagesize()));
	}
	if (typeless)
		strings_add(flags, "-DHOTPROBE_NO_KERNEL_TYPES");
	return choose_directory(flags, target->source_tree) &&
	       (!from_btf || add_types_from_btf(flags, text));
}

static void add_front_end_flag(strings *flags, const char *flag)
{
	strings_add(flags, "-Xclang");
	strings_add(flags, "%s", flag);
}

static void add_descriptor_flag(strings *flags, const char *flag, int descriptor)
{
	AUTO_FREE char *path = format_string("/proc/self/fd/%d", descriptor);

	add_front_end_flag(flags, flag);
	add_front_end_flag(flags, path);
}

void flags_for_descriptors(strings *flags, bool precompile)
{
	add_front_end_flag(flags, "-sys-header-deps");
	add_descriptor_flag(flags, "-header-include-file", HELPER_SOURCES_DESCRIPTOR);
	if (precompile) {
		/* With -E, the output is the preprocessed source. */
		if (!strings_contain(flags, "-E"))
			add_front_end_flag(flags, "-emit-pch");
		add_front_end_flag(flags, "-fno-temp-file");
		strings_add(flags, "-o/proc/self/fd/%d", HELPER_PRECOMPILED_DESCRIPTOR);
	} else if (lseek(HELPER_PRECOMPILED_DESCRIPTOR, 0, SEEK_END) > 0) {
		add_descriptor_flag(flags, "-include-pch", HELPER_PRECOMPILED_DESCRIPTOR);
		/* Clang cannot check libbcc's files in memory. The cache has checked the rest. */
		add_front_end_flag(flags, "-fno-validate-pch");
	}
}
