/* Options as tables, which drive the parser, --help and the shells' completions alike. */
#pragma once

#include <stdint.h>

#include "base/strings.h"

struct option_spec;
typedef bool option_parser(const struct option_spec *option, const char *text);

/* A table ends with an entry that is all zeroes. */
struct option_spec {
	const char *name;
	char letter;          /* or 0 */
	const char *argument; /* its name in the help, or NULL for a switch */
	const char *help;
	option_parser *parse;
	void *target;
	uint64_t minimum, maximum; /* for numbers, times and sizes; a maximum of 0 is none */
};

/* The comment gives the type of the target. */
option_parser option_switch;      /* bool */
option_parser option_text;        /* const char * */
option_parser option_texts;       /* strings; the option can be repeated */
option_parser option_integer;     /* uint64_t */
option_parser option_decimal;     /* double */
option_parser option_duration;    /* uint64_t, in nanoseconds */
option_parser option_size;        /* uint64_t, in bytes */
option_parser option_buffer_size; /* the same, rounded up to a power of two of pages */
option_parser option_cpus;        /* struct cpus */
option_parser option_ids;         /* task_ids; the option can be repeated */

typedef ARRAY_OF(struct option_spec) option_list;

/* Leaves out an option whose name the list has already. */
void options_add(option_list *list, const struct option_spec *table);

struct arguments {
	char **operands;
	int operand_count;
	char **command; /* what follows "--", or NULL */
};

[[nodiscard]] bool options_parse(const option_list *list, int argc, char **argv,
				 struct arguments *arguments);
/* Gives the operands to the table's entries in turn. They are all optional. */
[[nodiscard]] bool options_parse_operands(const struct option_spec *table,
					  const struct arguments *arguments);
void options_print_help(const option_list *list, FILE *stream);
