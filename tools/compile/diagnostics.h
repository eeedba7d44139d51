/* Errors after libbcc's rewriting, shown in Clang's form at the user's own line and column. */
#pragma once

#include "base/error.h"

#include "positions.h"

PRINTF_LIKE(2) void error_set_at(struct position position, const char *format, ...);
#define fail_at(...) (error_set_at(__VA_ARGS__), error_result())

/* Holds back what is written to stderr. */
void diagnostics_capture(void);
/* Ends the capture, if there is one, and prints it with each position translated. */
void diagnostics_print_captured(void);

/*
 * If `line` starts with "FILE:LINE:COLUMN: ", ends it after FILE, translates the position and
 * returns the rest. Otherwise returns NULL.
 */
[[nodiscard]] const char *diagnostics_parse_position(char *line, struct position *position);
