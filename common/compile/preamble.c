#include "compile/preamble.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "compile/lexer.h"

/* Whether a line ends between the two tokens. A backslash or a comment hides a line's end. */
static bool is_line_break_between(struct token before, struct token after)
{
	const char *at = before.start + before.length;

	if (after.kind == TOKEN_END)
		return true;
	if (token_is(before, "\\") && *at == '\n')
		at++;
	for (; at < after.start; at++) {
		if (*at == '\n')
			return true;
		if (at[0] == '/' && at[1] == '/')
			return true;
		if (at[0] == '/' && at[1] == '*')
			at = strstr(at + 2, "*/") + 1;
	}
	return false;
}

/* Writes the directive that starts at `hash`, and returns its last token. */
static struct token copy_directive(struct token hash, FILE *stream)
{
	struct token token = hash;

	for (;;) {
		struct token next = token_next(token);

		if (!token_is(token, "\\"))
			fwrite(token.start, 1, token.length, stream);
		if (is_line_break_between(token, next))
			break;
		if (next.start != token.start + token.length)
			fputc(' ', stream);
		token = next;
	}
	fputc('\n', stream);
	return token;
}

static bool belongs(struct token name)
{
	static const char *const names[] = { "include", "undef", "if",    "ifdef", "ifndef",
					     "elif",    "else",  "endif", "line" };

	/* libbcc insists on finding the licence in the main file. */
	if (token_is(name, "define"))
		return !token_is(token_next(name), "BPF_LICENSE");
	/* An included file of the user's starts with one. */
	if (token_is(name, "pragma"))
		return token_is(token_next(name), "once");
	for (size_t i = 0; i < countof(names); i++) {
		if (token_is(name, names[i]))
			return true;
	}
	return false;
}

static char *without_start(const char *text, const char *end)
{
	char *rest = must(strdup(text)), *to = rest;

	for (const char *from = text; from < end; from++) {
		if (*from == '\n')
			*to++ = '\n';
	}
	memcpy(to, end, strlen(end) + 1);
	return rest;
}

struct preamble preamble_split(const char *text)
{
	struct preamble preamble;
	size_t size, kept_size = 0;
	FILE *stream = must(open_memstream(&preamble.directives, &size));
	const char *end = text;
	bool includes = false;
	int depth = 0;

	for (struct token hash = token_first(text);
	     token_is(hash, "#") && belongs(token_next(hash));) {
		struct token name = token_next(hash), last = copy_directive(hash, stream);

		depth += text_starts_with(name.start, "if") - token_is(name, "endif");
		includes |= token_is(name, "include");
		if (includes && depth == 0) {
			kept_size = (size_t)ftell(stream);
			end = last.start + last.length;
			includes = false;
		}
		hash = token_next(last);
	}
	fclose(stream);
	preamble.directives[kept_size] = '\0';
	preamble.rest = without_start(text, end);
	return preamble;
}

void preamble_release(struct preamble *preamble)
{
	free(preamble->directives);
	free(preamble->rest);
}
