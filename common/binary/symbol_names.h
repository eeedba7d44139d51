/* Matches the names that a user writes with the symbols that a compiler emits. */
#pragma once

#include <stddef.h>

/* In increasing distance from the function as it is declared. */
enum symbol_variant {
	VARIANT_PLAIN,
	VARIANT_RENAMED, /* NAME.lto_priv.0: the same function */
	VARIANT_CLONE,   /* NAME.constprop.0: some calls enter here, perhaps with other arguments */
	VARIANT_PART,    /* NAME.part.0: the rest of a function whose start was inlined */
	VARIANT_COLD,    /* NAME.cold: rare paths, entered by a jump */
};

/* `base_length`, which may be NULL, receives the length of the name without its suffixes. */
enum symbol_variant symbol_get_variant(const char *symbol, size_t *base_length);
/*
 * Whether `pattern`, a name or a glob, matches the symbol, or its demangled name with or without
 * the parameters or the template arguments.
 */
bool symbol_matches(const char *symbol, const char *pattern, bool tries_demangling);
/* The name to show, which symbol_matches() accepts. The caller frees it. */
char *symbol_get_display_name(const char *symbol);
