/* tracepoint:CAT:NAME */
#include <fnmatch.h>
#include <string.h>

#include "attach/provider.h"
#include "base/text.h"
#include "probe/attach.h"
#include "system/tracefs.h"

[[nodiscard]] static bool parse_operands(const char *operands, struct attachment *attachment)
{
	return strchr(operands, ':') ? provider_parse_scoped_name(operands, attachment)
				     : provider_fail_syntax(attachment);
}

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	context->probe_count++;
	return attach_tracepoint(context->probe, attachment->function, attachment->scope,
				 attachment->name);
}

static void print_fields(char *event)
{
	const char *category = strsep(&event, ":");
	AUTO_FREE char *format = tracefs_read_event(category, event, "format");

	for (char *rest = format; rest;) {
		const char *field = text_after(strsep(&rest, "\n"), "\tfield:");

		if (field && !strstr(field, " common_"))
			listing_print_detail("%.*s", (int)strcspn(field, ";"), field);
	}
}

[[nodiscard]] static bool list_matches(struct listing *listing, const char *glob)
{
	AUTO_STRINGS strings events = tracefs_list_events();

	strings_sort_unique(&events);
	FOR_EACH (event, events) {
		const char *colon = strchr(*event, ':');

		if (!colon || (fnmatch(glob, *event, 0) != 0 && fnmatch(glob, colon + 1, 0) != 0))
			continue;
		listing_print(listing, "%s", *event);
		if (listing->is_verbose)
			print_fields(*event);
	}
	return events.count || fail("no tracepoints: %s", error_message());
}

const struct provider tracepoint_provider = {
	.forms = { { "tracepoint", "tracepoint__", .has_scope_in_name = true } },
	.operand_syntax = "CAT:NAME",
	.program_type = BPF_PROG_TYPE_TRACEPOINT,
	.parse = parse_operands,
	.attach = attach_function,
	.list = list_matches,
};
