#include "base/suggest.h"

#include <string.h>

constexpr int SUGGESTIONS = 3;
constexpr int LONGEST_WORD = 127;
constexpr int FARTHEST = 3;

/* Levenshtein's distance, or more than FARTHEST. */
static size_t distance_between(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), row[LONGEST_WORD + 1];

	if (b_length > LONGEST_WORD || MAX(a_length, b_length) - MIN(a_length, b_length) > FARTHEST)
		return FARTHEST + 1;
	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			size_t best =
				MIN(MIN(row[j], row[j - 1]) + 1, diagonal + (a[i - 1] != b[j - 1]));

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[b_length];
}

char *suggest(const char *misspelt, const strings *candidates)
{
	AUTO_STRINGS strings nearest = {};
	size_t best = FARTHEST;

	FOR_EACH (candidate, *candidates) {
		size_t distance = distance_between(misspelt, *candidate);

		if (distance < best)
			strings_free(&nearest);
		best = MIN(best, distance);
		if (distance == best && nearest.count < SUGGESTIONS &&
		    !strings_contain(&nearest, *candidate))
			strings_add(&nearest, "%s", *candidate);
	}

	char *text = must(strdup(""));
	for (size_t i = 0; i < nearest.count; i++) {
		AUTO_FREE char *so_far = text;
		bool is_last = i + 1 == nearest.count;

		text = format_string("%s%s%s%s", so_far,
				     i == 0    ? "; did you mean "
				     : is_last ? " or "
					       : ", ",
				     nearest.items[i], is_last ? "?" : "");
	}
	return text;
}
