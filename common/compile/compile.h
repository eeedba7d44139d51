/* From program text to an image, through the cache. */
#pragma once

#include "compile/cache.h"
#include "compile/headers.h"
#include "compile/image.h"
#include "compile/parameters.h"

struct compile_request {
	const char *name; /* of the text, for messages */
	const char *text;
	/* Goes before the text, and has no part in its line numbers. May be NULL. */
	const char *prologue;
	strings defines;         /* as -D takes them */
	strings warning_options; /* as -W takes them */
	const struct parameters *parameters;
	const struct headers *headers;
	bool use_cache;
	/* A descriptor that becomes readable when the user gives up, or -1. */
	int interrupt;
};

/*
 * Three failures are answered with another attempt:
 *  - A type that the headers leave incomplete is declared from BTF.
 *  - A parameter that is named in an error becomes a constant, and its value enters the key.
 *  - If struct S has no member F, and the text mentions LACKS_S_F, that macro is defined. This lets
 *    a text follow a renamed field on every source of headers.
 */
[[nodiscard]] struct image *compile(const struct compile_request *request, bool *cached);
