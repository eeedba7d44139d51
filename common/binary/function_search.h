/* Finds the places in a binary that the SYM of a SPEC names. */
#pragma once

#include "binary/binary.h"

struct function_match {
	uint64_t address;
	const char *symbol; /* that matched, or NULL for an address */
	bool is_clone, is_ifunc_implementation;
};

typedef ARRAY_OF(struct function_match) function_matches;

/*
 * Whether `pattern` selects the symbol. A clone has the name of its function. A fragment, which not
 * every call enters, has only its own exact name.
 */
bool function_search_selects(const struct binary *binary, const struct elf_symbol *symbol,
			     const char *pattern, bool tries_demangling);

/* Appends the functions that the IFUNC resolver at `resolver` can return. */
void function_search_find_implementations(struct binary *binary, uint64_t resolver,
					  address_list *implementations);

/*
 * `pattern` is a name, a glob or 0xADDRESS. Each address occurs once. An IFUNC gives every
 * implementation that its resolver can return. Fails, with suggestions, if nothing matches.
 */
[[nodiscard]] bool function_search(struct binary *binary, const char *pattern,
				   function_matches *matches);
