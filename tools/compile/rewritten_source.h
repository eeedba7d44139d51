#pragma once

/*
 * Edits the output of libbcc's rewriter: each of the user's lines keeps its number, and the code
 * generated for map methods uses the macros of programs/run.c, if the source includes that.
 */
char *rewritten_source_edit(const char *rewritten);
