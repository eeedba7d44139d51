/* Translates positions in the source that libbcc has rewritten back to the user's own source. */
#pragma once

#include <stddef.h>

struct position {
	const char *file; /* NULL if the position is not known */
	unsigned line, column;
	const char *text; /* of the line, not terminated; NULL unless it is the user's */
	int text_length;
};

/* Both sources have a #line before each line. They must outlive every other call. */
void positions_set_original(const char *source);
void positions_set_rewritten(const char *source);

/* Whether the line is in the user's source. */
bool positions_have_line(const char *file, unsigned line);
/* Column 0 gives the line's first token. Generated code gives the expression that it wraps. */
struct position positions_translate(const char *file, unsigned line, unsigned column);
