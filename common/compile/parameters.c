#include "compile/parameters.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "compile/lexer.h"

#define SUBSTITUTED_HEADING "/* The values that replace the parameters above:"

static size_t index_of(const struct parameters *parameters, const char *name)
{
	size_t index = 0;

	while (index < parameters->count && strcmp(parameters->items[index].name, name) != 0)
		index++;
	return index;
}

int64_t parameters_get(const struct parameters *parameters, const char *name)
{
	size_t index = index_of(parameters, name);

	assert(index < parameters->count);
	return parameters->items[index].value;
}

static size_t store(struct parameters *parameters, const char *name, int64_t value)
{
	size_t index = index_of(parameters, name);

	assert(index < PARAMETERS_LIMIT);
	parameters->items[index] = (struct parameter){ name, value };
	parameters->count = MAX(parameters->count, index + 1);
	return index;
}

void parameters_set(struct parameters *parameters, const char *name, int64_t value)
{
	store(parameters, name, value);
}

void parameters_set_constant(struct parameters *parameters, const char *name, int64_t value)
{
	parameters->constants |= UINT64_C(1) << store(parameters, name, value);
}

void parameters_substitute(const struct parameters *parameters, const char *text, FILE *stream)
{
	const char *unwritten = text;

	FOR_EACH_TOKEN (token, text) {
		for (size_t i = 0; i < parameters->count; i++) {
			const struct parameter *parameter = &parameters->items[i];

			if (!token_is(token, parameter->name))
				continue;
			fwrite(unwritten, 1, (size_t)(token.start - unwritten), stream);
			fprintf(stream, parameter->value < 0 ? "(%" PRId64 ")" : "%" PRId64,
				parameter->value);
			unwritten = token.start + token.length;
		}
	}
	fputs(unwritten, stream);
}

void parameters_print_substituted(const struct parameters *parameters, FILE *stream)
{
	fputs("\n" SUBSTITUTED_HEADING "\n", stream);
	for (size_t i = 0; i < parameters->count; i++)
		fprintf(stream, " * %s=%" PRId64 "\n", parameters->items[i].name,
			parameters->items[i].value);
	fputs(" */\n", stream);
}

bool parameters_check_substituted(const struct parameters *parameters, const char *text,
				  const char *path)
{
	const char *comment = strstr(text, SUBSTITUTED_HEADING);

	for (size_t i = 0; comment && i < parameters->count; i++) {
		const struct parameter *parameter = &parameters->items[i];
		AUTO_FREE char *prefix = format_string(" * %s=", parameter->name);
		const char *line = strstr(comment, prefix);
		int64_t value =
			line ? strtoll(line + strlen(prefix), nullptr, 10) : parameter->value;

		if (value != parameter->value)
			return fail("%s is from --ebpf with %s=%" PRId64
				    ", but this run has %" PRId64
				    "; give the same options, or start from --source",
				    path, parameter->name, value, parameter->value);
	}
	return true;
}
