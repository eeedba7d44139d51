/* Where the types of the running kernel come from. */
#pragma once

#define KHEADERS_PATH "/sys/kernel/kheaders.tar.xz"
#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

enum headers_source {
	HEADERS_TREE,
	HEADERS_KHEADERS,
	HEADERS_BTF,
	HEADERS_NONE,
};

struct headers {
	enum headers_source source;
	/*
	 * Kbuild's srctree and objtree, which Debian packages apart. For BTF and none they are our
	 * own small tree; for kheaders they are NULL until the archive is unpacked.
	 */
	char *source_tree, *build_tree;
	char *release;
	/* They describe another kernel, so what is compiled with them must not be loaded. */
	bool foreign;
	/* Why no better source was used. */
	char *passed_over;
};

/* `choice` is a directory, "btf", or NULL for the best source that there is. */
[[nodiscard]] bool headers_find(struct headers *headers, const char *choice, bool allow_foreign);
void headers_release(struct headers *headers);

const char *headers_source_name(enum headers_source source);
/* What to install to get the running kernel's real headers. */
char *headers_remedy(void);
