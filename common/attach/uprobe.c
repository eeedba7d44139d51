/* uprobe:PATH:SYM and uretprobe:PATH:SYM */
#include <string.h>

#include "attach/call_filter.h"
#include "base/log.h"
#include "base/strings.h"
#include "binary/probe_sites.h"
#include "binary/symbol_names.h"

[[nodiscard]] static bool find_sites(const struct attachment *attachment, struct binary *binary,
				     const struct function_match *match, struct probe_sites *sites)
{
	if ((attachment->on_return ? probe_sites_find_returns
				   : probe_sites_find_entry)(binary, match, sites))
		return true;

	AUTO_FREE char *name = symbol_get_display_name(match->symbol ?: attachment->name);
	return fail("cannot probe %s%s in %s: %s", attachment->on_return ? "the return of " : "",
		    name, binary->path, error_message());
}

static void append_addresses(address_list *list, const address_list *added)
{
	FOR_EACH (address, *added)
		APPEND(*list, *address);
}

[[nodiscard]] static bool attach_instructions(struct attach_context *context, const char *function,
					      const struct binary *binary, address_list *addresses)
{
	struct program_kind kind = { BPF_PROG_TYPE_KPROBE };

	/* Functions can share a fragment. */
	address_list_sort_unique(addresses);
	if (addresses->count > 1)
		kind = user_probes_choose_kind(context, function);
	return user_probes_attach(context,
				  &(struct user_probes){ function, kind, binary, addresses });
}

/* A glob skips the functions that cannot be probed. A name must cover all of its own. */
[[nodiscard]] static bool attach_matches(struct attach_context *context,
					 const struct attachment *attachment, struct binary *binary,
					 const function_matches *matches)
{
	bool is_glob = strpbrk(attachment->name, "*?[") && !strchr(attachment->name, '(');
	AUTO_FREE_ARRAY address_list unfiltered = {};
	size_t rejected_count = 0;

	FOR_EACH (match, *matches) {
		AUTO_SITES struct probe_sites sites = {};

		if (match->is_clone && !attachment->on_return && !is_glob &&
		    strcmp(match->symbol, attachment->name) != 0)
			log_message("%s is attached to %s, a clone whose arguments may differ from "
				    "the declaration",
				    attachment->function, match->symbol);
		if (!find_sites(attachment, binary, match, &sites)) {
			if (!is_glob || ++rejected_count == matches->count)
				return false;
			log_verbose("%s", error_message());
		} else if (!sites.filtered.count) {
			append_addresses(&unfiltered, &sites.instructions);
		} else if (!call_filter_attach(context, attachment, &sites)) {
			return false;
		}
	}
	if (rejected_count)
		log_message("%s is attached to %zu of %zu functions; --verbose says why the others "
			    "cannot be probed safely",
			    attachment->function, matches->count - rejected_count, matches->count);
	context->probe_count += matches->count - rejected_count;
	return attach_instructions(context, attachment->function, binary, &unfiltered);
}

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	AUTO_BINARY struct binary *binary = binary_open(attachment->scope, context->pid);
	AUTO_FREE_ARRAY function_matches matches = {};

	return binary && function_search(binary, attachment->name, &matches) &&
	       provider_check_match_count(attachment->name, matches.count) &&
	       attach_matches(context, attachment, binary, &matches);
}

[[nodiscard]] static bool list_matches(struct listing *listing, const char *glob)
{
	AUTO_FREE char *path = nullptr;
	AUTO_STRINGS strings names = {};

	if (!listing->is_explicit)
		return true;

	AUTO_BINARY struct binary *binary = user_probes_open_listed(&glob, &path);
	if (!binary)
		return false;
	FOR_EACH (symbol, binary->functions) {
		/* With a suffix, only the symbol itself is a name that a SPEC takes. */
		bool has_suffix = symbol_get_variant(symbol->name, nullptr) != VARIANT_PLAIN;

		if (!symbol->is_old_version && function_search_selects(binary, symbol, glob, true))
			APPEND(names, has_suffix ? must(strdup(symbol->name))
						 : symbol_get_display_name(symbol->name));
	}
	strings_sort_unique(&names);
	FOR_EACH (name, names)
		listing_print(listing, "%s:%s", path, *name);
	return true;
}

const struct provider uprobe_provider = {
	.forms = { { "uprobe" }, { "uretprobe", .on_return = true } },
	.operand_syntax = "PATH:SYM",
	.program_type = BPF_PROG_TYPE_KPROBE,
	.can_be_inlined = true,
	.probes_binary = true,
	.parse = user_probes_parse,
	.attach = attach_function,
	.list = list_matches,
};
