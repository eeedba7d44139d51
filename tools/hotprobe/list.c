#include "attach/kprobe.h"
#include "base/log.h"
#include "base/text.h"
#include "command/usage.h"

#include "subcommands.h"

static struct {
	const char *glob;
	bool is_verbose;
} options = { "*" };

/* Returns the number of entries. A glob that starts with a keyword lists that kind alone. */
static size_t list_matches(void)
{
	size_t count = 0;

	FOR_EACH_PROVIDER (provider) {
		FOR_EACH_FORM (form, *provider) {
			const char *rest = text_after(options.glob, form->keyword);
			struct listing listing = { form->keyword, options.is_verbose,
						   .is_explicit = true };

			if (!rest || *rest != ':' || !(*provider)->list)
				continue;
			if (!(*provider)->list(&listing, rest + 1))
				exit_after_printing(false);
			return listing.count;
		}
	}
	FOR_EACH_PROVIDER (provider) {
		struct listing listing = { (*provider)->forms->keyword, options.is_verbose };

		if ((*provider)->list && !(*provider)->list(&listing, options.glob))
			log_message("%s", error_message());
		count += listing.count;
	}
	if (!count && !kprobes_are_available())
		exit_after_printing(
			fail("nothing matches '%s'; this kernel has no kprobes", options.glob));
	return count;
}

int list_main(int argc, char **argv)
{
	struct usage usage = {
		.name = "hotprobe list",
		.synopsis = "[GLOB]",
		.summary =
			"Lists the tracepoints, functions, USDT probes and perf events that can be "
			"attached to.",
		.examples =
			"  hotprobe list 'vfs_*'              by name, of any kind in the kernel\n"
			"  hotprobe list -v 'sched:*'         the scheduler's tracepoints, "
			"with fields\n"
			"  hotprobe list 'event:*'            one kind\n"
			"  hotprobe list 'uprobe:libc:str*'   functions of a library\n"
			"  hotprobe list -v usdt:python3      a program's USDT probes, with "
			"arguments\n",
		.options =
			(struct option_spec[]){
				{ "verbose", 'v', nullptr,
				  "show each tracepoint's fields, and each USDT probe's sites",
				  option_switch, &options.is_verbose },
				{} },
		.operands = (struct option_spec[]){ { "GLOB", .parse = option_text, &options.glob },
						    {} },
	};

	usage_parse_plain(&usage, argc, argv);
	exit_after_printing(list_matches() || fail("nothing matches '%s'", options.glob));
}
