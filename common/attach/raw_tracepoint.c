/* rawtracepoint:NAME */
#include <fnmatch.h>
#include <string.h>

#include "attach/provider.h"
#include "base/text.h"
#include "probe/attach.h"
#include "system/tracefs.h"

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	context->probe_count++;
	return attach_raw_tracepoint(context->probe, attachment->function, attachment->name);
}

[[nodiscard]] static bool list_matches(struct listing *listing, const char *glob)
{
	/* Each is a tracepoint too, and listing both would only double the list. */
	if (!listing->is_explicit)
		return true;

	AUTO_STRINGS strings events = tracefs_list_events();
	strings_sort_unique(&events);
	FOR_EACH (event, events) {
		const char *colon = strchr(*event, ':');

		/* ftrace synthesises the events of system calls, which are no real tracepoints. */
		if (colon && fnmatch(glob, colon + 1, 0) == 0 &&
		    !text_starts_with(*event, "syscalls:"))
			listing_print(listing, "%s", colon + 1);
	}
	return events.count || fail("no tracepoints: %s", error_message());
}

const struct provider raw_tracepoint_provider = {
	.forms = { { "rawtracepoint", "raw_tracepoint__" } },
	.operand_syntax = "NAME",
	.program_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	.parse = provider_parse_name,
	.attach = attach_function,
	.list = list_matches,
};
