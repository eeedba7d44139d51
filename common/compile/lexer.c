#include "compile/lexer.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

static const char *skip_blanks_and_comments(const char *text)
{
	for (;;) {
		if (isspace((unsigned char)*text)) {
			text++;
		} else if (text[0] == '/' && text[1] == '/') {
			text = strchrnul(text, '\n');
		} else if (text[0] == '/' && text[1] == '*') {
			const char *close = strstr(text + 2, "*/");

			text = close ? close + 2 : strchr(text, '\0');
		} else {
			return text;
		}
	}
}

/* A stray quote, as in the text of an #error, ends with its line. */
static const char *skip_quoted(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote && *text != '\n')
		text += text[0] == '\\' && text[1] ? 2 : 1;
	return *text == quote ? text + 1 : text;
}

struct token token_first(const char *text)
{
	struct token token = { .start = skip_blanks_and_comments(text) };
	const char *end = token.start;

	if (is_word_byte(*end)) {
		token.kind = isdigit((unsigned char)*end) ? TOKEN_LITERAL : TOKEN_IDENTIFIER;
		while (is_word_byte(*end))
			end++;
	} else if (*end == '"' || *end == '\'') {
		token.kind = TOKEN_LITERAL;
		end = skip_quoted(end);
	} else if (*end) {
		token.kind = TOKEN_PUNCTUATION;
		end += end[0] == '-' && end[1] == '>' ? 2 : 1;
	}
	token.length = (size_t)(end - token.start);
	return token;
}

struct token token_next(struct token token)
{
	return token_first(token.start + token.length);
}

bool token_is(struct token token, const char *spelling)
{
	return *token.start == *spelling && strncmp(token.start, spelling, token.length) == 0 &&
	       spelling[token.length] == '\0';
}

char *token_copy(struct token token)
{
	return must(strndup(token.start, token.length));
}

bool text_has_identifier(const char *text, const char *identifier)
{
	FOR_EACH_TOKEN (token, text) {
		if (token_is(token, identifier))
			return true;
	}
	return false;
}

bool text_is_identifier(const char *text)
{
	struct token token = token_first(text);

	return token.kind == TOKEN_IDENTIFIER && token.length == strlen(text);
}
