/* What the uprobe and USDT providers share. */
#pragma once

#include "attach/provider.h"
#include "binary/binary.h"

/* The length of the PATH at the start of `operands`. */
size_t user_probes_measure_path(const char *operands);
/* Parses PATH:NAME, where NAME may have colons. */
[[nodiscard]] bool user_probes_parse(const char *operands, struct attachment *attachment);
/* Opens the PATH of PATH[:GLOB], and advances `*operands` to the glob. The caller frees `*path`. */
[[nodiscard]] struct binary *user_probes_open_listed(const char **operands, char **path);

struct user_probes {
	const char *function;
	struct program_kind kind;
	const struct binary *binary;
	const address_list *addresses;
	/* NULL, or for each address that of its semaphore or 0. */
	const address_list *semaphores;
};

/* The kind to load `function` as, for many probes: that of a multi-uprobe link, if there are any.
 */
struct program_kind user_probes_choose_kind(struct attach_context *context, const char *function);
[[nodiscard]] bool user_probes_attach(struct attach_context *context,
				      const struct user_probes *probes);
