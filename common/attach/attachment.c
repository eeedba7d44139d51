#include "attach/attachment.h"

#include <string.h>

#include "attach/provider.h"
#include "base/text.h"
#include "compile/lexer.h"

[[nodiscard]] static bool parse_operands(const struct provider *provider,
					 const struct spec_form *form, const char *operands,
					 struct attachment *attachment)
{
	attachment->provider = provider;
	attachment->on_return = form->on_return;
	attachment->spec = format_string("%s:%s", form->keyword, operands);
	return *operands ? provider->parse(operands, attachment) : provider_fail_syntax(attachment);
}

[[nodiscard]] static bool fail_unknown_keyword(const char *keyword)
{
	AUTO_FREE char *list = nullptr;
	size_t size;
	FILE *stream = must(open_memstream(&list, &size));

	FOR_EACH_PROVIDER (provider) {
		FOR_EACH_FORM (form, *provider)
			fprintf(stream, "%s%s", ftell(stream) ? ", " : "", form->keyword);
	}
	fclose(stream);
	return fail("'%s' is not one of %s", keyword, list);
}

[[nodiscard]] static bool parse_text(char *rest, struct attachment *attachment)
{
	const char *function = strsep(&rest, "="), *keyword = strsep(&rest, ":");

	if (!keyword || !text_is_identifier(function))
		return fail("expected FN=SPEC, such as count=kprobe:vfs_read");
	attachment->function = must(strdup(function));
	FOR_EACH_PROVIDER (provider) {
		FOR_EACH_FORM (form, *provider) {
			if (strcmp(keyword, form->keyword) == 0)
				return parse_operands(*provider, form, rest ?: "", attachment);
		}
	}
	return fail_unknown_keyword(keyword);
}

bool attachment_parse(const char *text, struct attachment *attachment)
{
	AUTO_FREE char *copy = must(strdup(text));

	*attachment = (struct attachment){};
	if (parse_text(copy, attachment))
		return true;
	attachment_release(attachment);
	return fail("'%s': %s", text, error_message());
}

/* NULL unless the function's name has the form's prefix. */
[[nodiscard]] static char *get_operands_from_name(const struct spec_form *form,
						  const char *function)
{
	const char *name = form->name_prefix ? text_after(function, form->name_prefix) : nullptr;
	const char *separator = name && form->has_scope_in_name ? strstr(name, "__") : nullptr;

	if (separator)
		return format_string("%.*s:%s", (int)(separator - name), name, separator + 2);
	/* libbcc adds this to a kfunc's name from 0.28 on. */
	return name ? must(strdup(text_after(name, "vmlinux__") ?: name)) : nullptr;
}

bool attachment_from_name(const char *function, struct attachment *attachment)
{
	FOR_EACH_PROVIDER (provider) {
		FOR_EACH_FORM (form, *provider) {
			AUTO_FREE char *operands = get_operands_from_name(form, function);

			if (!operands)
				continue;
			*attachment = (struct attachment){ must(strdup(function)) };
			if (parse_operands(*provider, form, operands, attachment))
				return true;
			attachment_release(attachment);
		}
	}
	return false;
}

void attachment_release(struct attachment *attachment)
{
	free(attachment->function);
	free(attachment->spec);
	free(attachment->scope);
	free(attachment->name);
	*attachment = (struct attachment){};
}

void attachments_release(attachments *list)
{
	FOR_EACH (attachment, *list)
		attachment_release(attachment);
	free(list->items);
	*list = (attachments){};
}
