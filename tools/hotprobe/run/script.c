#include "script.h"

#include <string.h>

#include "base/text.h"
#include "compile/includes.h"
#include "compile/lexer.h"
#include "compile/source.h"
#include "include/shared.h"

#define BLANKS " \t"

[[nodiscard]] static bool read_attach_lines(struct script *script)
{
	AUTO_FREE char *lines = must(strdup(script->text));

	for (char *rest = lines; rest;) {
		char *line = strsep(&rest, "\n");
		const char *comment = text_after(line + strspn(line, BLANKS), "//");
		char *spec =
			comment ? (char *)text_after(comment + strspn(comment, BLANKS), "attach:")
				: nullptr;
		struct attachment attachment;

		if (!spec)
			continue;
		spec += strspn(spec, BLANKS);
		for (char *end = strchr(spec, '\0'); end > spec && strchr(BLANKS, end[-1]);)
			*--end = '\0';
		if (!attachment_parse(spec, &attachment))
			return fail("%s: // attach: %s", script->name, error_message());
		APPEND(script->attachments, attachment);
	}
	return true;
}

bool script_read(struct script *script, const char *name, const char *text,
		 const strings *directories)
{
	AUTO_FREE char *read = text ? nullptr : source_read(name);

	*script = (struct script){ name };
	if (!text)
		strings_add(&script->files, "%s", name);
	if (!text && !(text = read))
		return false;
	if (token_first(text).kind == TOKEN_END)
		return fail("%s is empty: it has no probe", name);
	script->text = includes_join(name, text, directories, &script->files);
	return script->text && read_attach_lines(script);
}

void script_release(struct script *script)
{
	free(script->text);
	strings_free(&script->files);
	attachments_release(&script->attachments);
	*script = (struct script){};
}

/* Whether the text has these tokens in a row. NULL ends the list. */
static bool has_sequence(const char *text, const char *const *sequence)
{
	FOR_EACH_TOKEN (first, text) {
		const char *const *wanted = sequence;

		for (struct token token = first; *wanted && token_is(token, *wanted); wanted++)
			token = token_next(token);
		if (!*wanted)
			return true;
	}
	return false;
}

#define HAS_SEQUENCE(script, ...) \
	has_sequence((script)->text, (const char *const[]){ __VA_ARGS__, nullptr })

void script_set_default_pid(const struct script *script, const strings *defines,
			    struct parameters *parameters)
{
	/* A text that tests for it has its own idea of what its absence means. */
	bool is_settled =
		HAS_SEQUENCE(script, "define", "PID") || HAS_SEQUENCE(script, "ifdef", "PID") ||
		HAS_SEQUENCE(script, "ifndef", "PID") || HAS_SEQUENCE(script, "defined", "PID") ||
		HAS_SEQUENCE(script, "defined", "(", "PID");

	FOR_EACH (define, *defines)
		is_settled |= token_is(token_first(*define), "PID");
	for (size_t i = 0; i < parameters->count; i++)
		is_settled |= strcmp(parameters->items[i].name, "PID") == 0;
	if (!is_settled && HAS_SEQUENCE(script, "PID"))
		parameters_set(parameters, "PID", ANY);
}
