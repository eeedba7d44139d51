#include "system/demangle.h"

#include <dlfcn.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "system/rust_names.h"

/* Linking libstdc++ would slow every start. It is there wherever libbcc is. */
[[nodiscard]] static char *demangle_cxx(const char *symbol)
{
	static char *(*cxa_demangle)(const char *, char *, size_t *, int *);
	void *library = cxa_demangle ? nullptr : dlopen("libstdc++.so.6", RTLD_LAZY);

	if (library)
		cxa_demangle = dlsym(library, "__cxa_demangle");
	return cxa_demangle ? cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
}

char *demangle_symbol(const char *symbol)
{
	char *name = rust_demangle(symbol);

	return name || !text_starts_with(symbol, "_Z") ? name : demangle_cxx(symbol);
}

/* The opening parenthesis of the parameter list, or NULL. Only qualifiers follow that list. */
static char *find_parameters(char *name)
{
	char *cursor = strrchr(name, ')');

	if (!cursor || strpbrk(cursor, ":>"))
		return nullptr;
	for (int depth = 0; cursor > name; cursor--) {
		depth += (*cursor == ')') - (*cursor == '(');
		if (depth == 0)
			return cursor;
	}
	return nullptr;
}

/* Only a template's name has a return type, which ends at the last space outside brackets. */
static const char *skip_return_type(const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *cursor = name; *cursor && !text_starts_with(cursor, "operator");
	     cursor++) {
		depth += (strchr("<({", *cursor) != nullptr) - (strchr(">)}", *cursor) != nullptr);
		if (*cursor == ' ' && depth == 0 && !text_starts_with(cursor, " const::"))
			start = cursor + 1;
	}
	return start;
}

char *demangle_strip_signature(const char *name)
{
	AUTO_FREE char *copy = must(strdup(name));
	char *parameters = find_parameters(copy);

	if (!parameters)
		return must(strdup(name));
	*parameters = '\0';
	for (char *tag, *end; (tag = strstr(copy, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);

	bool is_template = *copy && strchr(copy, '\0')[-1] == '>';
	return must(strdup(is_template ? skip_return_type(copy) : copy));
}
