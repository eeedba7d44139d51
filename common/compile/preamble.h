/*
 * The directives that a text starts with, up to its last leading #include. An edit seldom touches
 * them, and the headers that they bring in are most of a compile.
 */
#pragma once

#include <stddef.h>

struct preamble {
	/* One a line, without comments or spacing, so that only a real change is one. */
	char *directives;
	/* The text without them, with its lines where they were. */
	char *rest;
};

struct preamble preamble_split(const char *text);
void preamble_release(struct preamble *preamble);
