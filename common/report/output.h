/* A stream of results that remembers why a write failed. */
#pragma once

#include <stdio.h>

struct output {
	FILE *stream;
	char *buffer;
	const char *name;
	int descriptor;
	int error;
};

/* `path` is NULL for stdout. The file keeps its content until output_begin(). */
[[nodiscard]] bool output_open(struct output *output, const char *path);
void output_begin(struct output *output);
/* A pipe whose reader has gone is no failure; see output_is_abandoned(). */
[[nodiscard]] bool output_flush(struct output *output);
bool output_is_abandoned(const struct output *output);
/* Flushes too. Accepts one that is all zeroes. */
[[nodiscard]] bool output_close(struct output *output);
