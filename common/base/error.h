/*
 * The one error convention: a function that fails records why with fail(), and returns false,
 * NULL or a negative descriptor. Only the top of a command prints the reason.
 */
#pragma once

#define PRINTF_LIKE(index) [[gnu::format(printf, (index), (index) + 1)]]

/* Arguments may include error_message(), to put a cause in context. */
PRINTF_LIKE(1) void error_set(const char *format, ...);
/* The same, followed by ": " and the text of errno, which is kept. */
PRINTF_LIKE(1) void error_set_errno(const char *format, ...);
const char *error_message(void);
/* Whether errno says that no descriptor was free, which says nothing about what was being opened.
 */
bool error_is_descriptor_limit(void);

/* Inline, so that the compiler and the analyser see what `return fail(...)` returns. */
static inline bool error_result(void)
{
	return false;
}

#define fail(...) (error_set(__VA_ARGS__), error_result())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_result())
