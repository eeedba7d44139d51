#include "base/strings.h"

#include <stdarg.h>
#include <string.h>

void strings_add(strings *list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	APPEND(*list, format_string_from(format, arguments));
	va_end(arguments);
}

bool strings_contain(const strings *list, const char *string)
{
	FOR_EACH (item, *list) {
		if (strcmp(*item, string) == 0)
			return true;
	}
	return false;
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

void strings_sort_unique(strings *list)
{
	size_t kept = 0;

	SORT(*list, compare_strings);
	FOR_EACH (item, *list) {
		if (kept && strcmp(list->items[kept - 1], *item) == 0)
			free(*item);
		else
			list->items[kept++] = *item;
	}
	list->count = kept;
}

bool strings_sorted_contain(const strings *list, const char *string)
{
	return list->count &&
	       bsearch(&string, list->items, list->count, sizeof(string), compare_strings);
}

void strings_free(strings *list)
{
	FOR_EACH (item, *list)
		free(*item);
	free(list->items);
	*list = (strings){};
}
