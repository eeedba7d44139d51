#include "syscall_arguments.h"

#include <string.h>

#include "base/text.h"
#include "compile/lexer.h"

#define PREFIX "syscall__"

/* Whether `name` is followed by a list with a comma, and then by a brace. */
static bool is_definition_with_parameters(struct token name)
{
	struct token token = token_next(name);
	bool has_comma = false;

	if (name.kind != TOKEN_IDENTIFIER || !token_is(token, "("))
		return false;
	for (int depth = 1; depth && token.kind != TOKEN_END;) {
		token = token_next(token);
		depth += token_is(token, "(") - token_is(token, ")");
		has_comma |= depth == 1 && token_is(token, ",");
	}
	token = token_next(token);
	/* In a macro, a line continuation can come between. */
	return has_comma && token_is(token_is(token, "\\") ? token_next(token) : token, "{");
}

strings syscall_arguments_find_functions(const char *source)
{
	strings functions = {};

	FOR_EACH_TOKEN (token, source) {
		if (is_definition_with_parameters(token))
			APPEND(functions, token_copy(token));
	}
	return functions;
}

char *syscall_arguments_rename(const char *source, const strings *functions)
{
	const char *unwritten = source;
	char *result;
	size_t size;
	FILE *stream = must(open_memstream(&result, &size));

	FOR_EACH_TOKEN (token, functions->count ? source : "") {
		AUTO_FREE char *name =
			is_definition_with_parameters(token) ? token_copy(token) : nullptr;

		if (name && strings_contain(functions, name)) {
			fprintf(stream, "%.*s" PREFIX, (int)(token.start - unwritten), unwritten);
			unwritten = token.start;
		}
	}
	fputs(unwritten, stream);
	fclose(stream);
	return result;
}

void syscall_arguments_restore_names(struct image *image, const strings *functions)
{
	FOR_EACH (function, image->functions) {
		const char *name = text_after(function->name, PREFIX);

		if (name && strings_contain(functions, name))
			function->name = name;
	}
}

bool syscall_arguments_are_automatic(const char *function)
{
	return text_starts_with(function, PREFIX);
}
