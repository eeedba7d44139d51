#include "probe/attach.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include <bpf/bpf.h>

#include "base/log.h"
#include "base/suggest.h"
#include "system/perf_event.h"
#include "system/tracefs.h"

/* `category` is NULL for a raw tracepoint, which has none. */
[[nodiscard]] static bool fail_no_tracepoint(const char *category, const char *name)
{
	AUTO_STRINGS strings all = tracefs_list_events();
	AUTO_FREE char *wanted = format_string("%s%s%s", category ?: "", category ? ":" : "", name);

	FOR_EACH (event, all) {
		const char *own_name = strchr(*event, ':');

		if (!category && own_name)
			memmove(*event, own_name + 1, strlen(own_name));
	}

	AUTO_FREE char *suggestion = suggest(wanted, &all);
	return fail("this kernel has no tracepoint %s%s", wanted, suggestion);
}

bool attach_raw_tracepoint(struct probe *probe, const char *function, const char *tracepoint)
{
	int program =
		probe_load(probe, function, (struct program_kind){ BPF_PROG_TYPE_RAW_TRACEPOINT });

	if (program < 0)
		return false;
	if (probe_keep_attachment(probe, bpf_raw_tracepoint_open(tracepoint, program))) {
		log_verbose("attach: %s to rawtracepoint:%s", function, tracepoint);
		return true;
	}
	if (errno == ENOENT)
		return fail_no_tracepoint(nullptr, tracepoint);
	if (errno == EINVAL)
		return fail("%s reads more arguments than the tracepoint %s has", function,
			    tracepoint);
	return fail_errno("cannot attach %s to the tracepoint %s", function, tracepoint);
}

bool attach_program_to_event(int program, const char *function, int event)
{
	if (program < 0)
		return false;
	if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0 &&
	    ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0)
		return true;
	if (errno == EACCES)
		return fail("%s reads past the fields of its tracepoint", function);
	return fail_errno("cannot attach %s", function);
}

bool attach_perf_event(struct probe *probe, const char *function, int event)
{
	return attach_program_to_event(
		probe_load(probe, function, (struct program_kind){ BPF_PROG_TYPE_PERF_EVENT }),
		function, event);
}

bool attach_tracepoint(struct probe *probe, const char *function, const char *category,
		       const char *name)
{
	AUTO_FREE char *id = tracefs_read_event(category, name, "id");

	if (!id)
		return errno == ENOENT && fail_no_tracepoint(category, name);

	struct perf_event_attr attributes = { .type = PERF_TYPE_TRACEPOINT,
					      .config = strtoull(id, nullptr, 10) };
	int event = perf_event_open_anywhere(attributes);
	if (!probe_keep_attachment(probe, event) ||
	    !attach_program_to_event(
		    probe_load(probe, function, (struct program_kind){ BPF_PROG_TYPE_TRACEPOINT }),
		    function, event))
		return false;
	log_verbose("attach: %s to tracepoint:%s:%s", function, category, name);
	return true;
}
