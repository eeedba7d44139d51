/* Program text, on its way from a file to the compiler. */
#pragma once

#include <stdio.h>

constexpr size_t SOURCE_SIZE_LIMIT = 1 << 20;

/* Reads text as editors save it: the result has no byte-order mark, and LF line ends. */
[[nodiscard]] char *source_read(const char *path);

struct source_include {
	const char *name; /* between its quotes or brackets */
	int length;
	bool is_quoted;
};

/* Whether the line is an #include. */
[[nodiscard]] bool source_parse_include(const char *line, struct source_include *include);
/* Returns the newline or NUL that ends the directive, after any continuation lines. */
const char *source_find_directive_end(const char *directive);
void source_write_line_directive(const char *name, unsigned line, FILE *stream);
/* For generated source, to which the user's -W options must not apply. `source` may be NULL. */
void source_write_without_warnings(const char *source, FILE *stream);

/*
 * Writes the text with a #line before each line, because libbcc inserts lines of its own between
 * its passes. With `optional_includes`, an #include <...> of a file that is absent does nothing.
 */
void source_write_numbered(const char *name, const char *text, bool optional_includes,
			   FILE *stream);

typedef void source_tracepoint_visitor(const char *category, const char *name, void *context);
/* Visits each classic tracepoint whose struct libbcc will generate for the text. */
void source_visit_tracepoints(const char *text, source_tracepoint_visitor *visit, void *context);
