#include "kernel_macros.h"

#include <string.h>

#include "base/text.h"
#include "compile/lexer.h"
#include "compile/source.h"

#include "derived_constants.h"

/* The output of programs/headers/abi_constants.cmake, and programs/headers/definitions.h. */
extern const char abi_constants[], internal_definitions[];

struct entry {
	char *name;
	const char *source;
	int length;
	bool is_member_alias;
	char *definition; /* NULL unless it is selected */
};

typedef ARRAY_OF(struct entry) entry_list;

static struct entry parse_macro(const char *source)
{
	struct token name = token_next(token_next(token_first(source)));
	struct token object = token_next(name);
	const char *end = source_find_directive_end(source);

	return (struct entry){
		.name = token_copy(name),
		.source = source,
		.length = (int)(end - source),
		.is_member_alias = token_is(token_next(object), "."),
	};
}

static struct entry parse_function(const char *source)
{
	struct token name = token_first(source);

	while (!token_is(token_next(name), "("))
		name = token_next(name);
	return (struct entry){
		.name = token_copy(name),
		.source = source,
		.length = (int)(strstr(source, "\n}") + strlen("\n}") - source),
	};
}

static void parse_entries(const char *text, entry_list *entries)
{
	for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
		if (text_starts_with(line, "#define "))
			APPEND(*entries, parse_macro(line));
		else if (text_starts_with(line, "static inline "))
			APPEND(*entries, parse_function(line));
	}
}

static bool is_needed(const struct entry *entry, struct names *names)
{
	/* A program that redefines a macro after #undef can use the kernel's until then. */
	if (names_have(names, entry->name, NAME_DEFINED) &&
	    !names_have(names, entry->name, NAME_UNDEFINED))
		return false;
	/* The macro would also replace a variable or a member of the program's own. */
	if (entry->is_member_alias)
		return names_have(names, entry->name, NAME_AS_MEMBER) &&
		       !names_have(names, entry->name, NAME_MENTIONED);
	return names_have(names, entry->name, NAME_MENTIONED);
}

/* Returns whether it selected any. */
static bool select_needed(const entry_list *entries, struct names **names)
{
	bool has_selected = false;

	FOR_EACH (entry, *entries) {
		if (entry->definition || !is_needed(entry, *names))
			continue;
		/* A -D flag or a parameter of the same name takes precedence. */
		entry->definition = format_string("#ifndef %s\n%.*s\n#endif\n", entry->name,
						  entry->length, entry->source);
		names_scan(names, entry->definition, ~0U);
		has_selected = true;
	}
	return has_selected;
}

void kernel_macros_select(const struct btf *btf, struct names **names, strings *definitions)
{
	AUTO_FREE char *derived = derived_constants_define(btf, *names);
	AUTO_FREE_ARRAY entry_list entries = {};

	parse_entries(derived, &entries);
	parse_entries(abi_constants, &entries);
	parse_entries(internal_definitions, &entries);
	while (select_needed(&entries, names))
		continue;
	FOR_EACH (entry, entries) {
		if (entry->definition)
			APPEND(*definitions, entry->definition);
		free(entry->name);
	}
}
