/* Each kind of SPEC is one provider, in a file of its own, and a line in provider.c. */
#pragma once

#include <linux/perf_event.h>

#include "attach/attachment.h"
#include "probe/probe.h"

/* How many functions one glob may match. */
constexpr int GLOB_MATCH_LIMIT = 4096;

/* The attachments of one probe. attach_context_release() frees what the providers add. */
struct attach_context {
	struct probe *probe;
	/* The options for compiling a provider's own programs. Only uprobes need them. */
	const struct compile_request *compiling;
	/* Unless 0, a PATH is first looked up as this process sees it. */
	pid_t pid;
	/* Runs the function on a sampling event of each CPU. Optional. */
	bool (*start_sampler)(void *owner, const struct attachment *attachment,
			      const struct perf_event_attr *attributes);
	void *owner;

	/* The functions, tracepoints, USDT sites and events that are probed. */
	size_t probe_count;
	/* These descriptors are the probe's. */
	ARRAY_OF(int) programs;
	ARRAY_OF(struct kprobe_link {
		int descriptor; /* negative if the kernel has no links to perf events */
		bool on_return;
		size_t function_count;
	})
	kprobe_links;
	/* NULL until it is needed. It owns its probe. */
	struct attach_context *call_filter;
};

/* Receives what a provider can attach to. */
struct listing {
	const char *keyword;
	bool is_verbose;
	/* The glob names this provider, and is not for all of them. */
	bool is_explicit;
	size_t count;
};

struct spec_form {
	const char *keyword;
	const char *name_prefix; /* of a function's name in BCC, or NULL */
	bool on_return;
	bool has_scope_in_name; /* as in tracepoint__CATEGORY__NAME */
};

struct provider {
	/* Ends with a NULL keyword. */
	struct spec_form forms[5];
	const char *operand_syntax;
	enum bpf_prog_type program_type;

	bool can_be_inlined;
	/* Its return probes share a fixed number of instances, and are skipped without one. */
	bool can_miss_returns;
	/* The probed function's one argument is the struct pt_regs of a system call. */
	bool wraps_syscall;
	/* An attachment's `scope` is a PATH. */
	bool probes_binary;
	bool has_usdt_arguments;

	/* Sets `scope`, `name` and `number`. `operands` is not empty. */
	bool (*parse)(const char *operands, struct attachment *attachment);
	/* Optional: for a function that is not loaded as just `program_type`. */
	bool (*verify)(struct attach_context *context, const struct attachment *attachment);
	bool (*attach)(struct attach_context *context, const struct attachment *attachment);
	/* Optional. Prints the operands that match `glob`, through listing_print(). */
	bool (*list)(struct listing *listing, const char *glob);
};

extern const struct provider syscall_provider, kprobe_provider, tracepoint_provider,
	raw_tracepoint_provider, uprobe_provider, usdt_provider, fentry_provider, profile_provider,
	event_provider;
/* Ends with NULL. */
extern const struct provider *const providers[];

#define FOR_EACH_PROVIDER(item) for (const struct provider *const *item = providers; *item; item++)
#define FOR_EACH_FORM(item, owner) \
	for (const struct spec_form *item = (owner)->forms; item->keyword; item++)

/* Has the verifier check the function as it would be loaded for this attachment. */
[[nodiscard]] bool attach_verify(struct attach_context *context,
				 const struct attachment *attachment);
/* Lasts until probe_detach() or probe_free(). */
[[nodiscard]] bool attach(struct attach_context *context, const struct attachment *attachment);
/* Attaches each function that is not loaded yet and that has one of BCC's names for a probe. */
[[nodiscard]] bool attach_by_name(struct probe *probe);
void attach_context_release(struct attach_context *context);

/* The rest is for providers. */

/* As probe_load(), and records the program in `context`. */
[[nodiscard]] int provider_load(struct attach_context *context, const char *function,
				struct program_kind kind);
[[nodiscard]] bool provider_fail_syntax(const struct attachment *attachment);
/* Parses [SCOPE:]NAME. */
[[nodiscard]] bool provider_parse_scoped_name(const char *operands, struct attachment *attachment);
/* Parses [MODULE:]NAME. */
[[nodiscard]] bool provider_parse_module_name(const char *operands, struct attachment *attachment);
/* Parses NAME. */
[[nodiscard]] bool provider_parse_name(const char *operands, struct attachment *attachment);
[[nodiscard]] bool provider_check_match_count(const char *glob, size_t count);

PRINTF_LIKE(2) void listing_print(struct listing *listing, const char *format, ...);
/* An indented line under the last entry. */
PRINTF_LIKE(1) void listing_print_detail(const char *format, ...);
