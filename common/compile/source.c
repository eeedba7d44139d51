#include "compile/source.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "compile/lexer.h"

char *source_read(const char *path)
{
	size_t size;
	char *text = file_read(path, SOURCE_SIZE_LIMIT, &size);

	if (!text)
		return nullptr;
	if (strlen(text) != size) {
		bool utf16 =
			text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff");

		error_set(utf16 ? "%s is UTF-16; save it as UTF-8"
				: "%s is a binary file, not text",
			  path);
		free(text);
		return nullptr;
	}

	const char *after_mark = text_after(text, BYTE_ORDER_MARK);
	char *to = text;
	for (const char *from = after_mark ? after_mark : text; *from; from++) {
		if (*from != '\r')
			*to++ = *from;
		else if (from[1] != '\n')
			*to++ = '\n';
	}
	*to = '\0';
	return text;
}

void source_write_line_directive(const char *name, unsigned line, FILE *stream)
{
	fprintf(stream, "#line %u \"", line);
	for (; *name; name++) {
		if (*name == '"' || *name == '\\' || (unsigned char)*name < ' ')
			fprintf(stream, "\\%03o", (unsigned char)*name);
		else
			fputc(*name, stream);
	}
	fputs("\"\n", stream);
}

void source_write_without_warnings(const char *source, FILE *stream)
{
	if (source)
		fprintf(stream,
			"#pragma clang diagnostic push\n"
			"#pragma clang diagnostic ignored \"-Weverything\"\n"
			"%s\n#pragma clang diagnostic pop\n",
			source);
}

bool source_parse_include(const char *line, struct source_include *include)
{
	struct token keyword = token_next(token_first(line));
	const char *open = token_next(keyword).start;

	if (line[strspn(line, " \t")] != '#' || !token_is(keyword, "include") ||
	    (*open != '<' && *open != '"'))
		return false;
	*include =
		(struct source_include){ open + 1, (int)strcspn(open + 1, ">\"\n"), *open == '"' };
	return include->name[include->length] == (include->is_quoted ? '"' : '>');
}

const char *source_find_directive_end(const char *directive)
{
	const char *end = strchrnul(directive, '\n');

	while (*end && end[-1] == '\\')
		end = strchrnul(end + 1, '\n');
	return end;
}

/* libbcc writes a tracepoint's struct into the line of its probe, so the body gets its own. */
[[nodiscard]] static const char *find_tracepoint_body(const char *line)
{
	const char *probe =
		line[strspn(line, " \t")] == '#' ? nullptr : strstr(line, "TRACEPOINT_PROBE(");
	const char *close = probe ? strchr(probe, ')') : nullptr;

	return close && close[1] && !strstr(line, "//") &&
			       !memchr(line, '"', (size_t)(close - line))
		       ? close + 1
		       : nullptr;
}

/* What follows the end of a comment that an earlier line opened, or NULL if nothing does. */
static const char *find_code_after_comment(const char *line)
{
	const char *end = strstr(line, "*/");
	size_t length = end ? (size_t)(end - line) : 0;

	if (!end || end[2] == '*' || token_first(end + 2).kind == TOKEN_END ||
	    memmem(line, length + 1, "/*", 2) || memmem(line, length, "//", 2) ||
	    memchr(line, '"', length))
		return nullptr;
	return end + 2;
}

void source_write_numbered(const char *name, const char *text, bool optional_includes, FILE *stream)
{
	AUTO_FREE char *lines = must(strdup(text));
	const char *quoted_name = nullptr;
	bool continued = false, comment_is_in_directive = false;
	unsigned number = 1;

	for (char *rest = lines; rest; number++) {
		char *line = strsep(&rest, "\n");
		const char *directive = text_after(line + strspn(line, " \t"), "#line "), *body;
		struct source_include include;

		if (directive && !continued && strchr(directive, '"')) {
			number = (unsigned)strtoul(directive, nullptr, 10) - 1;
			quoted_name = strchr(directive, '"');
			continue;
		}
		/* A #line inside a comment would do nothing, so the comment ends before it. */
		if (!continued && !comment_is_in_directive &&
		    (body = find_code_after_comment(line))) {
			fputs("*/\n", stream);
			memset(line, ' ', (size_t)(body - line));
		}
		if (strstr(line, "/*"))
			comment_is_in_directive = continued || line[strspn(line, " \t")] == '#';
		if (!continued && quoted_name)
			fprintf(stream, "#line %u %s\n", number, quoted_name);
		else if (!continued)
			source_write_line_directive(name, number, stream);

		if (!continued && optional_includes && source_parse_include(line, &include) &&
		    !include.is_quoted)
			fprintf(stream, "#if __has_include(<%.*s>)\n#include <%.*s>\n#endif%s\n",
				include.length, include.name, include.length, include.name,
				include.name + include.length + 1);
		else if (!continued && (body = find_tracepoint_body(line)))
			fprintf(stream, "%.*s\n#line %u\n%*s%s\n", (int)(body - line), line, number,
				(int)(body - line), "", body);
		else
			fprintf(stream, "%s\n", line);
		continued = *line && strchr(line, '\0')[-1] == '\\';
	}
}

void source_visit_tracepoints(const char *text, source_tracepoint_visitor *visit, void *context)
{
	/* Each cached start comes here, and splitting a text into tokens is slow beside that. */
	if (!strstr(text, "TRACEPOINT_PROBE") && !strstr(text, "tracepoint__"))
		return;
	FOR_EACH_TOKEN (token, text) {
		if (token_is(token, "TRACEPOINT_PROBE")) {
			struct token first = token_next(token_next(token));
			AUTO_FREE char *category = token_copy(first);
			AUTO_FREE char *name = token_copy(token_next(token_next(first)));

			visit(category, name, context);
		} else if (text_starts_with(token.start, "tracepoint__")) {
			AUTO_FREE char *spelling = token_copy(token);
			char *category = spelling + strlen("tracepoint__");
			char *separator = strstr(category, "__");

			if (separator) {
				*separator = '\0';
				visit(category, separator + 2, context);
			}
		}
	}
}
