#include "names.h"

#include "base/hash.h"
#include "base/text.h"
#include "compile/lexer.h"
#include "compile/source.h"

struct names {
	unsigned uses;
	UT_hash_handle hh;
};

struct scan {
	struct token before_previous, previous;
	int braces, parentheses;
	bool in_enum, in_typedef;
	const char *directive_end; /* of the last preprocessor directive */
};

static bool is_tag_keyword(struct token token)
{
	return token_is(token, "struct") || token_is(token, "union") || token_is(token, "enum");
}

static bool is_definition(const struct scan *scan, struct token token, struct token next)
{
	if (token_is(scan->previous, "define"))
		return true;
	if (scan->in_enum)
		return token_is(scan->previous, "{") || token_is(scan->previous, ",");
	if (scan->braces || token.start < scan->directive_end || token_is(scan->previous, "="))
		return false;
	if (scan->parentheses)
		return token_is(scan->previous, "(") &&
		       text_starts_with(scan->before_previous.start, "BPF_") &&
		       !is_tag_keyword(token_next(scan->previous));
	return token_is(next, "(");
}

static bool is_typedef_name(const struct scan *scan, struct token next)
{
	if (!scan->in_typedef || scan->braces || scan->parentheses > 1)
		return false;
	/* As in typedef void (*NAME)(void). */
	if (scan->parentheses)
		return token_is(next, ")") &&
		       token_is(token_is(scan->previous, "*") ? scan->before_previous
							      : scan->previous,
				"(");
	return token_is(next, ";") || token_is(next, ",") || token_is(next, "[") ||
	       token_is(next, "__attribute__") ||
	       (token_is(next, "(") && !token_is(token_next(next), "*"));
}

static unsigned uses_of(const struct scan *scan, struct token token, struct token next)
{
	if (is_tag_keyword(scan->previous))
		return token_is(next, "{") ? NAME_DEFINED_AS_TAG : NAME_AS_TAG;
	if (token_is(scan->previous, "->") || token_is(scan->previous, "."))
		return NAME_AS_MEMBER;
	if (token_is(scan->previous, "undef"))
		return NAME_UNDEFINED;
	if (is_typedef_name(scan, next))
		return NAME_DEFINED | NAME_DEFINED_AS_TYPEDEF;
	return is_definition(scan, token, next) ? NAME_DEFINED : NAME_MENTIONED;
}

static void advance(struct scan *scan, struct token token)
{
	if (token_is(token, "#"))
		scan->directive_end = source_find_directive_end(token.start);
	else if (token_is(token, "{"))
		scan->in_enum =
			token_is(scan->previous, "enum") || token_is(scan->before_previous, "enum");
	else if (token_is(token, "}"))
		scan->in_enum = false;
	else if (token_is(token, "typedef"))
		scan->in_typedef = true;
	else if (token_is(token, ";") && !scan->braces)
		scan->in_typedef = false;
	scan->braces += token_is(token, "{") - token_is(token, "}");
	scan->parentheses += token_is(token, "(") - token_is(token, ")");
	scan->before_previous = scan->previous;
	scan->previous = token;
}

void names_scan(struct names **names, const char *text, unsigned wanted)
{
	struct scan scan = { token_first(""), token_first(""), .directive_end = text };

	FOR_EACH_TOKEN (token, text) {
		unsigned uses = token.kind == TOKEN_IDENTIFIER
					? uses_of(&scan, token, token_next(token)) & wanted
					: 0;
		struct names *entry;

		advance(&scan, token);
		if (!uses)
			continue;
		HASH_FIND(hh, *names, token.start, (unsigned)token.length, entry);
		if (!entry) {
			entry = NEW(struct names);
			HASH_ADD_KEYPTR(hh, *names, token.start, (unsigned)token.length, entry);
		}
		entry->uses |= uses;
	}
}

bool names_have(struct names *names, const char *name, enum name_use use)
{
	struct names *entry;

	HASH_FIND_STR(names, name, entry);
	return entry && (entry->uses & use);
}

void names_free(struct names *names)
{
	HASHED_FREE(names);
}
