#include "attach/provider.h"

#include <string.h>

#include "base/text.h"

/* A name is matched in this order, so kprobe__sys_ comes before kprobe__. */
const struct provider *const providers[] = {
	&tracepoint_provider, &raw_tracepoint_provider,
	&syscall_provider,    &kprobe_provider,
	&fentry_provider,     &uprobe_provider,
	&usdt_provider,       &profile_provider,
	&event_provider,      nullptr,
};

int provider_load(struct attach_context *context, const char *function, struct program_kind kind)
{
	int program = probe_load(context->probe, function, kind);

	FOR_EACH (known, context->programs) {
		if (*known == program)
			return program;
	}
	if (program >= 0)
		APPEND(context->programs, program);
	return program;
}

bool attach_verify(struct attach_context *context, const struct attachment *attachment)
{
	const struct provider *provider = attachment->provider;

	if (provider->verify)
		return provider->verify(context, attachment);
	return provider_load(context, attachment->function,
			     (struct program_kind){ provider->program_type }) >= 0;
}

bool attach(struct attach_context *context, const struct attachment *attachment)
{
	return attachment->provider->attach(context, attachment);
}

bool attach_by_name(struct probe *probe)
{
	[[gnu::cleanup(attach_context_release)]] struct attach_context context = { probe };

	FOR_EACH (function, probe_image(probe)->functions) {
		struct attachment attachment;

		if (probe_is_loaded(probe, function->name) ||
		    !attachment_from_name(function->name, &attachment))
			continue;

		bool is_attached = attach(&context, &attachment);
		attachment_release(&attachment);
		if (!is_attached)
			return false;
	}
	return true;
}

void attach_context_release(struct attach_context *context)
{
	if (context->call_filter) {
		probe_free(context->call_filter->probe);
		attach_context_release(context->call_filter);
		free(context->call_filter);
	}
	free(context->programs.items);
	free(context->kprobe_links.items);
}

bool provider_fail_syntax(const struct attachment *attachment)
{
	return fail("expected %.*s:%s", (int)strcspn(attachment->spec, ":"), attachment->spec,
		    attachment->provider->operand_syntax);
}

bool provider_parse_scoped_name(const char *operands, struct attachment *attachment)
{
	const char *colon = strchr(operands, ':');

	if (colon && (colon == operands || !colon[1] || strchr(colon + 1, ':')))
		return provider_fail_syntax(attachment);
	attachment->scope = colon ? must(strndup(operands, (size_t)(colon - operands))) : nullptr;
	attachment->name = must(strdup(colon ? colon + 1 : operands));
	return true;
}

bool provider_parse_module_name(const char *operands, struct attachment *attachment)
{
	if (!provider_parse_scoped_name(operands, attachment))
		return false;
	/* As modprobe does. */
	for (char *hyphen = attachment->scope; hyphen && (hyphen = strchr(hyphen, '-'));)
		*hyphen = '_';
	return true;
}

bool provider_parse_name(const char *operands, struct attachment *attachment)
{
	return strchr(operands, ':') ? provider_fail_syntax(attachment)
				     : provider_parse_scoped_name(operands, attachment);
}

bool provider_check_match_count(const char *glob, size_t count)
{
	return count <= GLOB_MATCH_LIMIT ||
	       fail("%s matches %zu functions, more than the limit of %d", glob, count,
		    GLOB_MATCH_LIMIT);
}

/* The names come from files that anyone may have written. */
[[gnu::format(printf, 1, 0)]] static void print_line(const char *format, va_list arguments)
{
	AUTO_FREE char *line = format_string_from(format, arguments);

	text_make_printable(line, "");
	puts(line);
}

void listing_print(struct listing *listing, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	printf("%s:", listing->keyword);
	print_line(format, arguments);
	va_end(arguments);
	listing->count++;
}

void listing_print_detail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("    ", stdout);
	print_line(format, arguments);
	va_end(arguments);
}
