/* event:NAME:PERIOD, and profile:HZ, which is such an event of the CPU clock. */
#include <fnmatch.h>
#include <string.h>

#include "attach/provider.h"
#include "base/clock.h"
#include "base/parse.h"
#include "system/perf_event.h"

constexpr int HIGHEST_FREQUENCY = 100000;

[[nodiscard]] static bool start_event(struct attach_context *context,
				      const struct attachment *attachment, const char *name,
				      uint64_t period)
{
	struct perf_event_attr attributes = { .sample_period = period };

	context->probe_count++;
	return perf_event_parse(name, &attributes) &&
	       context->start_sampler(context->owner, attachment, &attributes);
}

[[nodiscard]] static bool parse_profile(const char *operands, struct attachment *attachment)
{
	return parse_integer(operands, 1, HIGHEST_FREQUENCY, &attachment->number);
}

[[nodiscard]] static bool attach_profile(struct attach_context *context,
					 const struct attachment *attachment)
{
	return start_event(context, attachment, "cpu-clock", SECOND / attachment->number);
}

const struct provider profile_provider = {
	.forms = { { "profile" } },
	.operand_syntax = "HZ",
	.program_type = BPF_PROG_TYPE_PERF_EVENT,
	.parse = parse_profile,
	.attach = attach_profile,
};

[[nodiscard]] static bool parse_event(const char *operands, struct attachment *attachment)
{
	const char *colon = strrchr(operands, ':');

	if (!colon || colon == operands || !colon[1])
		return provider_fail_syntax(attachment);
	attachment->name = must(strndup(operands, (size_t)(colon - operands)));
	return perf_event_parse(attachment->name, &(struct perf_event_attr){}) &&
	       parse_integer(colon + 1, 1, INT64_MAX, &attachment->number);
}

[[nodiscard]] static bool attach_event(struct attach_context *context,
				       const struct attachment *attachment)
{
	return start_event(context, attachment, attachment->name, attachment->number);
}

[[nodiscard]] static bool list_events(struct listing *listing, const char *glob)
{
	for (const struct perf_event_name *event = perf_event_names; event->name; event++) {
		struct perf_event_attr attributes = { .type = event->type,
						      .config = event->config };

		if (fnmatch(glob, event->name, 0) != 0)
			continue;

		/* Every kernel has the software ones, and opening one can cost a wait. */
		AUTO_CLOSE int trial = event->type == PERF_TYPE_SOFTWARE
					       ? -1
					       : perf_event_open_anywhere(attributes);
		if (event->type == PERF_TYPE_SOFTWARE || trial >= 0)
			listing_print(listing, "%s", event->name);
	}
	return true;
}

const struct provider event_provider = {
	.forms = { { "event" } },
	.operand_syntax = "NAME:PERIOD",
	.program_type = BPF_PROG_TYPE_PERF_EVENT,
	.parse = parse_event,
	.attach = attach_event,
	.list = list_events,
};
