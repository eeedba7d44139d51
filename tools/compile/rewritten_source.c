#include "rewritten_source.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "compile/lexer.h"

#define LAST_PASS_MACRO "HOTPROBE_LAST_PASS"

/* Fragments that libbcc generates. Those without a replacement come just before a record. */
static const struct {
	const char *fragment, *replacement;
} edits[] = {
	{ " *_leaf = bpf_map_lookup_elem_(", " *_leaf = HOTPROBE_FIND_COUNTER(" },
	{ "if (_leaf) (*_leaf) += ", "if (1) HOTPROBE_ADD_TO_COUNTER = " },
	{ "if (_leaf) lock_xadd(_leaf, ", "if (1) HOTPROBE_ADD_TO_COUNTER = (" },
	{ "), CUR_CPU_IDENTIFIER, " },
	{ " | BPF_F_CURRENT_CPU, " },
	{ "bpf_ringbuf_submit(" },
	{ "bpf_ringbuf_output((void *)bpf_pseudo_fd(1, " },
};

/* In `(void *)&event`, the cast hides the record's type. In `(void *)base + 8`, it is needed. */
static const char *skip_void_cast(const char *argument)
{
	static const char *const cast[] = { "(", "void", "*", ")" };
	struct token token = token_first(argument);

	for (size_t i = 0; i < countof(cast); i++, token = token_next(token)) {
		if (!token_is(token, cast[i]))
			return argument;
	}

	const char *operand = token.start;
	for (int depth = 0; token.kind != TOKEN_END && (depth || !token_is(token, ","));
	     token = token_next(token)) {
		depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") -
			 token_is(token, "]");
		if (!depth && (token_is(token, "+") || token_is(token, "-")))
			return argument;
	}
	return memchr(argument, '\n', (size_t)(operand - argument)) ? argument : operand;
}

static char *apply_edit(const char *source, const char *fragment, const char *replacement)
{
	char *edited;
	size_t size;
	FILE *stream = must(open_memstream(&edited, &size));

	for (const char *found; (found = strstr(source, fragment));) {
		const char *end = found + strlen(fragment);

		/* The map's descriptor is between the fragment and the record. */
		if (*end == '-' && strchr(end, ','))
			end = strchr(end, ',') + 1;
		if (replacement) {
			fprintf(stream, "%.*s%s", (int)(found - source), source, replacement);
			source = found + strlen(fragment);
		} else {
			fwrite(source, 1, (size_t)(end - source), stream);
			source = skip_void_cast(end);
		}
	}
	fputs(source, stream);
	fclose(stream);
	return edited;
}

/* libbcc inserts line breaks, which would give the rest of a line the next line's number. */
static void write_rejoined(const char *source, FILE *stream)
{
	const char *directive = nullptr; /* the #line of the user's line that is being written */
	bool is_in_directive = false, is_continued = false;

	for (const char *start = source, *end; *start; start = end + (*end == '\n')) {
		end = strchrnul(start, '\n');

		bool is_line_directive = !is_continued && text_starts_with(start, "#line ");
		if (is_line_directive && end[-1] == '"')
			directive = memmem(start, (size_t)(end - start), "\"/virtual/", 10)
					    ? nullptr
					    : start;
		is_in_directive =
			is_continued ? is_in_directive : start[strspn(start, " \t")] == '#';
		is_continued = end > start && end[-1] == '\\';
		fwrite(start, 1, (size_t)(end - start), stream);

		bool precedes_code = *end && end[1 + strspn(end + 1, " \t")] != '#';
		bool rejoins = directive && precedes_code && !is_continued && !is_line_directive;
		bool has_comment = memmem(start, (size_t)(end - start), "//", 2);
		if (rejoins && (is_in_directive || has_comment))
			fprintf(stream, "\n%.*s\n", (int)strcspn(directive, "\n"), directive);
		else
			fputc(rejoins ? ' ' : '\n', stream);
	}
}

char *rewritten_source_edit(const char *rewritten)
{
	AUTO_FREE char *source = must(strdup(rewritten));
	bool has_run_prologue = strstr(source, LAST_PASS_MACRO);
	char *edited;
	size_t size;

	for (size_t i = 0; has_run_prologue && i < countof(edits); i++) {
		AUTO_FREE char *before = source;

		source = apply_edit(before, edits[i].fragment, edits[i].replacement);
	}

	FILE *stream = must(open_memstream(&edited, &size));
	fputs("#define " LAST_PASS_MACRO "\n", stream);
	write_rejoined(source, stream);
	fclose(stream);
	return edited;
}
