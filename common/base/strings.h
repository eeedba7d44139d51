/* A list of strings. */
#pragma once

#include "base/memory.h"

typedef ARRAY_OF(char *) strings;

/* Appends a string that the list owns. */
PRINTF_LIKE(2) void strings_add(strings *list, const char *format, ...);
bool strings_contain(const strings *list, const char *string);
/* Sorts a list that owns its strings, and drops the repeats. */
void strings_sort_unique(strings *list);
bool strings_sorted_contain(const strings *list, const char *string);
/* Frees the strings too. */
void strings_free(strings *list);

#define AUTO_STRINGS [[gnu::cleanup(strings_free)]]
