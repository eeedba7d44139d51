/*
 * The numbers that a program text names, such as PID. Each compiles to a 64-bit load that the
 * loader fills in, so a new value needs no compile and the verifier still sees a constant.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/* The src_reg of such a load, whose imm is the parameter's index. The kernel uses 1 to 6. */
constexpr int PARAMETER_SOURCE_REGISTER = 9;
constexpr int PARAMETERS_LIMIT = 64;

struct parameter {
	const char *name;
	int64_t value;
};

struct parameters {
	struct parameter items[PARAMETERS_LIMIT];
	size_t count;
	/* A bit for each one that the compiler must know, as in #if or an array's size. */
	uint64_t constants;
};

/* Adds the parameter or changes its value. The name is not copied. */
void parameters_set(struct parameters *parameters, const char *name, int64_t value);
void parameters_set_constant(struct parameters *parameters, const char *name, int64_t value);
int64_t parameters_get(const struct parameters *parameters, const char *name);

/* Writes the text with the values in place of the names. */
void parameters_substitute(const struct parameters *parameters, const char *text, FILE *stream);
/* Writes a comment that records the values, to follow such a text. */
void parameters_print_substituted(const struct parameters *parameters, FILE *stream);
/* Fails if `text` has that comment with another value, which the program would use in silence. */
[[nodiscard]] bool parameters_check_substituted(const struct parameters *parameters,
						const char *text, const char *path);
