#include "binary/symbol_names.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "system/demangle.h"

static const struct {
	const char *text;
	enum symbol_variant variant;
} suffixes[] = {
	{ ".cold", VARIANT_COLD },          { ".part", VARIANT_PART },
	{ ".constprop", VARIANT_CLONE },    { ".isra", VARIANT_CLONE },
	{ ".specialized", VARIANT_CLONE },  { ".lto_priv", VARIANT_RENAMED },
	{ ".llvm", VARIANT_RENAMED },       { ".__uniq", VARIANT_RENAMED },
	{ ".localalias", VARIANT_RENAMED },
};

enum symbol_variant symbol_get_variant(const char *symbol, size_t *base_length)
{
	enum symbol_variant variant = VARIANT_PLAIN;
	size_t length = strlen(symbol);

	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
		for (size_t i = 0; i < countof(suffixes); i++) {
			const char *rest = text_after(dot, suffixes[i].text);

			if (rest && (*rest == '.' || *rest == '\0')) {
				variant = MAX(variant, suffixes[i].variant);
				length = MIN(length, (size_t)(dot - symbol));
			}
		}
	}
	if (base_length)
		*base_length = length;
	return variant;
}

/* A C++ name can contain the special characters of a glob. */
static bool name_matches(const char *name, const char *pattern)
{
	return strcmp(name, pattern) == 0 || fnmatch(pattern, name, 0) == 0;
}

static void remove_template_arguments(char *name)
{
	char *output = name;
	int depth = 0;

	for (const char *input = name; *input; input++) {
		bool is_closing = *input == '>' && depth;

		depth += *input == '<' && input > name;
		if (!depth)
			*output++ = *input;
		depth -= is_closing;
	}
	*output = '\0';
}

bool symbol_matches(const char *symbol, const char *pattern, bool tries_demangling)
{
	if (name_matches(symbol, pattern))
		return true;

	AUTO_FREE char *signature = tries_demangling ? demangle_symbol(symbol) : nullptr;
	if (!signature)
		return false;

	AUTO_FREE char *name = demangle_strip_signature(signature);
	/* In "f(char*)" the asterisk is no wildcard, and "*_t*" should not match parameter types.
	 */
	if (strcmp(signature, pattern) == 0 || name_matches(name, pattern))
		return true;
	if (strstr(name, "operator"))
		return false;
	remove_template_arguments(name);
	return name_matches(name, pattern);
}

char *symbol_get_display_name(const char *symbol)
{
	return demangle_symbol(symbol) ?: must(strdup(symbol));
}
