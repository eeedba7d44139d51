#include "binary/function_search.h"

#include <string.h>

#include "base/parse.h"
#include "base/suggest.h"
#include "base/text.h"
#include "binary/symbol_names.h"
#include "system/demangle.h"

/* An unoptimised resolver leaves the choice to a function that it calls. */
constexpr int RESOLVER_DEPTH_LIMIT = 2;

bool function_search_selects(const struct binary *binary, const struct elf_symbol *symbol,
			     const char *pattern, bool tries_demangling)
{
	size_t base_length = 0;
	enum symbol_variant variant =
		binary->is_go ? VARIANT_PLAIN : symbol_get_variant(symbol->name, &base_length);
	AUTO_FREE char *old_name =
		symbol->is_old_version ? format_string("%s@old", symbol->name) : nullptr;

	if (variant >= VARIANT_PART)
		return strcmp(symbol->name, pattern) == 0;
	if (symbol_matches(old_name ?: symbol->name, pattern, tries_demangling))
		return true;

	AUTO_FREE char *base =
		variant == VARIANT_PLAIN ? nullptr : must(strndup(symbol->name, base_length));
	return base && symbol_matches(base, pattern, tries_demangling);
}

/* The resolver is not run, since it is the target's code and its choice can vary by process. */
static void find_implementations(struct binary *binary, uint64_t resolver, int depth,
				 address_list *implementations)
{
	AUTO_FREE_ARRAY machine_code code = {};
	struct code_range range;

	if (!binary_find_range(binary, resolver, &range) || range.start != resolver)
		return;
	binary_decode(binary, &range, &code);
	FOR_EACH (instruction, code) {
		const struct relocation *pointer =
			instruction->loaded_address
				? binary_find_relocation(binary, instruction->loaded_address)
				: nullptr;
		uint64_t address = pointer ? pointer->value : instruction->computed_address;

		if (address && binary_find_range(binary, address, &range) && range.start == address)
			APPEND(*implementations, address);
		if ((instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP) &&
		    depth < RESOLVER_DEPTH_LIMIT)
			find_implementations(binary, instruction->target, depth + 1,
					     implementations);
	}
}

void function_search_find_implementations(struct binary *binary, uint64_t resolver,
					  address_list *implementations)
{
	find_implementations(binary, resolver, 0, implementations);
}

static void add_symbol(struct binary *binary, const struct elf_symbol *symbol,
		       function_matches *matches)
{
	AUTO_FREE_ARRAY address_list implementations = {};

	if (symbol->type == STT_GNU_IFUNC)
		find_implementations(binary, symbol->address, 0, &implementations);
	else
		APPEND(*matches,
		       (struct function_match){ symbol->address, symbol->name,
						symbol_get_variant(symbol->name, nullptr) ==
							VARIANT_CLONE });
	FOR_EACH (address, implementations)
		APPEND(*matches, (struct function_match){ *address, symbol->name,
							  .is_ifunc_implementation = true });
}

static int compare_matches(const void *left, const void *right)
{
	const struct function_match *a = left, *b = right;

	return COMPARE(a->address, b->address)
		       ?: COMPARE(b->is_ifunc_implementation, a->is_ifunc_implementation);
}

static void remove_aliases(function_matches *matches)
{
	size_t count = 0;

	SORT(*matches, compare_matches);
	FOR_EACH (match, *matches) {
		if (!count || matches->items[count - 1].address != match->address)
			matches->items[count++] = *match;
	}
	matches->count = count;
}

[[nodiscard]] static bool fail_no_function(const struct binary *binary, const char *pattern)
{
	AUTO_STRINGS strings names = {};

	FOR_EACH (symbol, binary->functions) {
		AUTO_FREE char *signature = symbol_get_display_name(symbol->name);

		if (function_search_selects(binary, symbol, pattern, true))
			return fail("%s in %s is an IFUNC whose implementations cannot be found; "
				    "probe them by their own names",
				    pattern, binary->path);
		APPEND(names, demangle_strip_signature(signature));
	}
	strings_sort_unique(&names);

	AUTO_FREE char *suggestion = suggest(pattern, &names);
	return fail("%s has no function %s%s", binary->path, pattern,
		    names.count ? suggestion : ": it is stripped, and no debug file was found");
}

static bool has_symbol(const struct binary *binary, const char *name)
{
	FOR_EACH (symbol, binary->functions) {
		if (strcmp(symbol->name, name) == 0)
			return true;
	}
	return false;
}

bool function_search(struct binary *binary, const char *pattern, function_matches *matches)
{
	int64_t address;

	if (text_starts_with(pattern, "0x")) {
		if (!parse_int64(pattern, &address))
			return false;
		APPEND(*matches, (struct function_match){ (uint64_t)address });
		return true;
	}

	bool tries_demangling = !has_symbol(binary, pattern);
	FOR_EACH (symbol, binary->functions) {
		if (function_search_selects(binary, symbol, pattern, tries_demangling))
			add_symbol(binary, symbol, matches);
	}
	remove_aliases(matches);
	return matches->count || fail_no_function(binary, pattern);
}
