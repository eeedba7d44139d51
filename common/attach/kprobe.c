/* kprobe:[MODULE:]GLOB, kprobe:[MODULE:]NAME+OFFSET and kretprobe:[MODULE:]GLOB */
#include "attach/kprobe.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#include <bpf/bpf.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "probe/attach.h"
#include "system/kernel_symbols.h"
#include "system/perf_event.h"

#define GLOB_CHARACTERS "*?["

struct request {
	struct attach_context *context;
	const char *function, *name;
	bool on_return;
	const char *module; /* NULL for any */
	uint64_t offset;
};

bool kprobes_are_available(void)
{
	return file_exists(EVENT_SOURCES "/kprobe/type");
}

static void log_attachment(const struct request *request, const char *symbol, const char *remark)
{
	log_verbose("attach: %s to %s:%s%s", request->function,
		    request->on_return ? "kretprobe" : "kprobe", symbol, remark);
}

static void record_link(const struct request *request, int link, size_t function_count)
{
	APPEND(request->context->kprobe_links,
	       (struct kprobe_link){ link, request->on_return, function_count });
	request->context->probe_count += function_count;
}

/* Takes the event over. Only a link, from Linux 5.15 on, can report the probe's misses. */
[[nodiscard]] static bool attach_event(const struct request *request, int event, const char *symbol)
{
	struct probe *probe = request->context->probe;

	if (event < 0)
		return false;

	int program = provider_load(request->context, request->function,
				    (struct program_kind){ BPF_PROG_TYPE_KPROBE });
	int link = program < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, nullptr);
	/* A link holds a reference to its event. */
	AUTO_CLOSE int linked_event = link < 0 ? -1 : event;
	if (!probe_keep_attachment(probe, link < 0 ? event : link) ||
	    (link < 0 && !attach_program_to_event(program, request->function, event)))
		return false;
	if (link >= 0 && ioctl(event, PERF_EVENT_IOC_ENABLE, 0) != 0)
		return fail_errno("cannot attach %s", request->function);
	record_link(request, link, 1);
	log_attachment(request, symbol, "");
	return true;
}

[[nodiscard]] static int open_event(const struct request *request, const char *symbol,
				    uint64_t address)
{
	/* The kernel takes MODULE:NAME, but has no module called vmlinux. */
	AUTO_FREE char *name = request->module && strcmp(request->module, "vmlinux") != 0
				       ? format_string("%s:%s", request->module, symbol)
				       : must(strdup(symbol));

	return perf_event_open_probe("kprobe", address ? nullptr : name, address + request->offset,
				     0, request->on_return);
}

[[nodiscard]] static bool attach_each(const struct request *request,
				      const kernel_functions *targets)
{
	size_t rejected_count = 0;

	FOR_EACH (target, *targets) {
		/* By address where it is known, because static functions share names. */
		int event = open_event(request, target->name, target->address);

		if (event >= 0 || errno == EMFILE) {
			if (!attach_event(request, event, target->name))
				return false;
			continue;
		}
		if (errno == EILSEQ)
			error_set("%s+%#" PRIx64 " is not the start of an instruction",
				  target->name, request->offset);
		else
			error_set("the kernel does not allow a probe on %s: %m", target->name);
		log_verbose("%s", error_message());
		rejected_count++;
	}
	if (rejected_count && rejected_count < targets->count)
		log_message("%s is attached to %zu of %zu functions; --verbose lists those that "
			    "the kernel rejected",
			    request->function, targets->count - rejected_count, targets->count);
	return rejected_count < targets->count;
}

/* The kernel would put the probe in whichever function has the sum of address and offset. */
[[nodiscard]] static bool check_offset(const struct request *request,
				       const kernel_functions *targets)
{
	if (targets->count > 1)
		return fail("%zu functions are named %s, so an offset is ambiguous", targets->count,
			    request->name);

	struct symbol_table *symbols = kernel_symbols_load(KALLSYMS_PATH);
	uint64_t offset = 0;
	bool is_inside =
		symbol_table_find(symbols, targets->items->address + request->offset, &offset) &&
		offset == request->offset;
	if (symbols && !is_inside)
		error_set("the offset %#" PRIx64 " is past the end of %s", request->offset,
			  request->name);
	symbol_table_free(symbols);
	return is_inside;
}

[[nodiscard]] static bool attach_exact(const struct request *request, bool *exists)
{
	int event = request->offset ? -1 : open_event(request, request->name, 0);

	*exists = true;
	if (event >= 0)
		return attach_event(request, event, request->name);
	if (!request->offset && error_is_descriptor_limit())
		return false;
	if (!kprobes_are_available())
		return fail("cannot probe %s: this kernel has no kprobes; tracepoints work",
			    request->name);

	/* Reading kallsyms is slow, so it is the second resort. */
	[[gnu::cleanup(kernel_functions_release)]] kernel_functions variants =
		kernel_functions_named(KALLSYMS_PATH, request->module, request->name);
	*exists = variants.count > 0;
	if (!*exists)
		return fail("%s has no function %s, or has inlined it",
			    request->module ?: "this kernel", request->name);
	return (!request->offset || check_offset(request, &variants)) &&
	       attach_each(request, &variants);
}

bool attach_kprobe_to_symbol(struct probe *probe, const char *function, const char *symbol)
{
	[[gnu::cleanup(attach_context_release)]] struct attach_context context = { probe };
	struct request request = { &context, function, symbol };

	return attach_event(&request, open_event(&request, symbol, 0), symbol);
}

bool attach_kprobe(struct probe *probe, const char *function, const char *kernel_function,
		   bool on_return)
{
	[[gnu::cleanup(attach_context_release)]] struct attach_context context = { probe };

	return attach_exact(&(struct request){ &context, function, kernel_function, on_return },
			    &(bool){});
}

/* One link for all: it attaches, and detaches, in about the time of one kprobe. */
[[nodiscard]] static bool attach_together(const struct request *request,
					  const kernel_functions *targets)
{
	AUTO_FREE unsigned long *addresses = allocate_zeroed(targets->count, sizeof(*addresses));
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = {
			    .flags = request->on_return ? BPF_F_KPROBE_MULTI_RETURN : 0,
			    .cnt = (uint32_t)targets->count,
			    .addrs = addresses,
		    });
	int program = provider_load(
		request->context, request->function,
		(struct program_kind){ BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI });

	for (size_t i = 0; i < targets->count; i++)
		addresses[i] = targets->items[i].address;

	int link = program < 0 ? -1 : bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
	if (!probe_keep_attachment(request->context->probe, link))
		return false;
	record_link(request, link, targets->count);
	FOR_EACH (target, *targets)
		log_attachment(request, target->name, ", in one link");
	return true;
}

[[nodiscard]] static bool attach_matches(const struct request *request)
{
	[[gnu::cleanup(kernel_functions_release)]] kernel_functions targets =
		kernel_functions_traceable(request->module, request->name);

	if (targets.count == 0)
		return fail("no function that can be probed matches %s", request->name);
	/* The link needs Linux 5.18 and CONFIG_FPROBE. */
	return provider_check_match_count(request->name, targets.count) &&
	       (attach_together(request, &targets) || attach_each(request, &targets));
}

/* Suggests among the functions that start with `prefix`, by what follows it. */
[[nodiscard]] static bool fail_with_suggestions(const struct attachment *attachment,
						const char *prefix)
{
	AUTO_FREE char *glob = format_string("%s*", prefix);
	AUTO_STRINGS strings names = {};
	kernel_functions all = kernel_functions_matching(KALLSYMS_PATH, attachment->scope, glob);

	FOR_EACH (candidate, all)
		strings_add(&names, "%s", candidate->name + strlen(prefix));
	kernel_functions_release(&all);
	if (attachment->scope && !names.count)
		return fail("the module %s is not loaded; one that is built in is named vmlinux",
			    attachment->scope);

	AUTO_FREE char *suggestion = suggest(attachment->name, &names);
	return fail("%s%s", error_message(), suggestion);
}

bool kprobe_attach_with_prefix(struct attach_context *context, const struct attachment *attachment,
			       const char *prefix)
{
	AUTO_FREE char *name = format_string("%s%s", prefix, attachment->name);
	struct request request = {
		context,           attachment->function, name, attachment->on_return,
		attachment->scope, attachment->number
	};
	bool exists;

	if (strpbrk(name, GLOB_CHARACTERS) && kprobes_are_available())
		return attach_matches(&request);
	return attach_exact(&request, &exists) ||
	       (!exists && fail_with_suggestions(attachment, prefix));
}

[[nodiscard]] static bool parse_operands(const char *operands, struct attachment *attachment)
{
	int64_t offset = 0;

	if (!provider_parse_module_name(operands, attachment))
		return false;

	char *offset_text = attachment->name;
	strsep(&offset_text, "+");
	if (!*attachment->name)
		return provider_fail_syntax(attachment);
	if (offset_text && (!parse_int64(offset_text, &offset) || offset < 0 || offset > INT32_MAX))
		return fail("OFFSET '%s' is not a number of bytes, in decimal or with 0x",
			    offset_text);
	if (offset && strpbrk(attachment->name, GLOB_CHARACTERS))
		return fail("an OFFSET needs one function's name, and not a glob");
	/* The kernel would replace a local variable as if it were the return address. */
	if (attachment->on_return && (offset || strstr(attachment->name, ".cold")))
		return fail("%s is not a function entry, so it has no return address", operands);
	attachment->number = (uint64_t)offset;
	return true;
}

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	return kprobe_attach_with_prefix(context, attachment, "");
}

[[nodiscard]] static bool list_matches(struct listing *listing, const char *glob)
{
	const char *colon = listing->is_explicit ? strchr(glob, ':') : nullptr;
	AUTO_FREE char *module = colon ? must(strndup(glob, (size_t)(colon - glob))) : nullptr;
	AUTO_STRINGS strings names = {};

	if (!kprobes_are_available())
		return !listing->is_explicit || fail("this kernel has no kprobes");

	kernel_functions functions = kernel_functions_traceable(module, colon ? colon + 1 : glob);
	FOR_EACH (function, functions)
		strings_add(&names, "%s", function->name);
	kernel_functions_release(&functions);
	strings_sort_unique(&names);
	FOR_EACH (name, names)
		listing_print(listing, "%s%s%s", module ?: "", module ? ":" : "", *name);
	return true;
}

const struct provider kprobe_provider = {
	.forms = { { "kprobe", "kprobe__" }, { "kretprobe", "kretprobe__", .on_return = true } },
	.operand_syntax = "[MODULE:]NAME[+OFFSET]",
	.program_type = BPF_PROG_TYPE_KPROBE,
	.can_be_inlined = true,
	.can_miss_returns = true,
	.parse = parse_operands,
	.attach = attach_function,
	.list = list_matches,
};
