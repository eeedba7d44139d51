/* Splits C text into tokens, without comments. It does not expand macros or follow #if. */
#pragma once

#include <stddef.h>

enum token_kind {
	TOKEN_END,
	TOKEN_IDENTIFIER,
	TOKEN_LITERAL,
	TOKEN_PUNCTUATION,
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t length;
};

/* The first token at or after `text`. */
struct token token_first(const char *text);
struct token token_next(struct token token);
bool token_is(struct token token, const char *spelling);
char *token_copy(struct token token);

#define FOR_EACH_TOKEN(name, text) \
	for (struct token name = token_first(text); name.kind != TOKEN_END; name = token_next(name))

bool text_has_identifier(const char *text, const char *identifier);
/* Whether the whole text is one identifier. */
bool text_is_identifier(const char *text);
