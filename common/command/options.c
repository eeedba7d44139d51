#include "command/options.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "include/bins.h"
#include "report/format.h"
#include "system/cpus.h"
#include "system/tasks.h"

constexpr int HELP_WIDTH = 80;
constexpr int HELP_INDENT = 27;
/* getopt's value for the option of index 0 when it is given by name. */
constexpr int FIRST_LONG_VALUE = 256;

static uint64_t maximum_of(const struct option_spec *option)
{
	return option->maximum ? option->maximum : INT64_MAX;
}

bool option_switch(const struct option_spec *option, const char *text)
{
	*(bool *)option->target = true;
	return true;
}

bool option_text(const struct option_spec *option, const char *text)
{
	*(const char **)option->target = text;
	return *text || fail("it is empty");
}

bool option_texts(const struct option_spec *option, const char *text)
{
	strings_add(option->target, "%s", text);
	return *text || fail("it is empty");
}

bool option_integer(const struct option_spec *option, const char *text)
{
	return parse_integer(text, option->minimum, maximum_of(option), option->target);
}

bool option_decimal(const struct option_spec *option, const char *text)
{
	return parse_decimal(text, (double)option->minimum, (double)maximum_of(option),
			     option->target);
}

[[nodiscard]] static bool check_range(const struct option_spec *option, const char *text,
				      struct phrase (*format)(uint64_t))
{
	uint64_t value = *(const uint64_t *)option->target;

	if (value < option->minimum)
		return fail("%s is less than %s", text, format(option->minimum).text);
	if (value > maximum_of(option))
		return fail("%s is more than %s", text, format(option->maximum).text);
	return true;
}

bool option_duration(const struct option_spec *option, const char *text)
{
	return parse_duration(text, option->target) && check_range(option, text, format_duration);
}

bool option_size(const struct option_spec *option, const char *text)
{
	return parse_size(text, option->target) && check_range(option, text, format_size);
}

bool option_buffer_size(const struct option_spec *option, const char *text)
{
	uint64_t *size = option->target;

	if (!option_size(option, text))
		return false;
	*size = UINT64_C(2) << floor_log2(MAX(*size, (uint64_t)getpagesize()) - 1);
	return true;
}

bool option_cpus(const struct option_spec *option, const char *text)
{
	return cpus_parse(text, option->target);
}

bool option_ids(const struct option_spec *option, const char *text)
{
	AUTO_FREE char *copy = must(strdup(text));
	task_ids *ids = option->target;

	for (char *rest = copy; rest;) {
		uint64_t id;

		if (!parse_integer(strsep(&rest, ","), 1, TASK_ID_LIMIT, &id))
			return false;
		APPEND(*ids, (pid_t)id);
	}
	return true;
}

void options_add(option_list *list, const struct option_spec *table)
{
	for (; table && table->name; table++) {
		bool taken = false;

		FOR_EACH (option, *list)
			taken |= strcmp(option->name, table->name) == 0;
		if (!taken)
			APPEND(*list, *table);
	}
}

static const struct option_spec *option_of_value(const option_list *list, int value)
{
	FOR_EACH (option, *list) {
		if (value == FIRST_LONG_VALUE + (option - list->items) ||
		    (value && value == option->letter))
			return option;
	}
	return nullptr;
}

[[nodiscard]] static bool reject(const option_list *list, int result, const char *word)
{
	const struct option_spec *option = option_of_value(list, optopt);

	if (option)
		return result == ':'
			       ? fail("--%s needs a value: %s", option->name, option->argument)
			       : fail("--%s takes no value", option->name);
	return optopt ? fail("there is no option -%c", optopt)
		      : fail("there is no option %s", word);
}

[[nodiscard]] static bool parse_options(const option_list *list, int argc, char **argv)
{
	AUTO_FREE struct option *names = allocate_zeroed(list->count + 1, sizeof(*names));
	AUTO_FREE char *letters = allocate_zeroed(list->count + 1, 2);
	char *next_letter = stpcpy(letters, ":");

	for (size_t i = 0; i < list->count; i++) {
		const struct option_spec *option = &list->items[i];

		names[i] = (struct option){ option->name, option->argument != nullptr, nullptr,
					    FIRST_LONG_VALUE + (int)i };
		if (option->letter)
			*next_letter++ = option->letter;
		if (option->letter && option->argument)
			*next_letter++ = ':';
	}

	optind = 0;
	for (int result; (result = getopt_long(argc, argv, letters, names, nullptr)) != -1;) {
		const struct option_spec *option = option_of_value(list, result);

		if (!option)
			return reject(list, result, argv[optind - 1]);
		if (!option->parse(option, optarg))
			return fail("--%s: %s", option->name, error_message());
	}
	return true;
}

bool options_parse(const option_list *list, int argc, char **argv, struct arguments *arguments)
{
	int own_count = 1;

	while (own_count < argc && strcmp(argv[own_count], "--") != 0)
		own_count++;
	if (!parse_options(list, own_count, argv))
		return false;
	*arguments = (struct arguments){
		.operands = argv + optind,
		.operand_count = own_count - optind,
		.command = own_count < argc ? argv + own_count + 1 : nullptr,
	};
	return own_count + 1 != argc || fail("a command must follow --");
}

bool options_parse_operands(const struct option_spec *table, const struct arguments *arguments)
{
	for (int i = 0; i < arguments->operand_count; i++, table++) {
		if (!table || !table->name)
			return fail("unexpected argument '%s'", arguments->operands[i]);
		if (!table->parse(table, arguments->operands[i]))
			return fail("%s: %s", table->name, error_message());
	}
	return true;
}

static void print_wrapped(const char *text, int column, FILE *stream)
{
	for (bool first = true; *text; first = false) {
		int length = (int)strcspn(text, " ");

		if (first ? column + 2 > HELP_INDENT : column + 1 + length > HELP_WIDTH) {
			fputc('\n', stream);
			column = 0;
		}
		column +=
			fprintf(stream, "%*s%.*s", MAX(HELP_INDENT - column, 1), "", length, text);
		text += length + (text[length] == ' ');
	}
	fputc('\n', stream);
}

void options_print_help(const option_list *list, FILE *stream)
{
	FOR_EACH (option, *list) {
		int column = option->letter ? fprintf(stream, "  -%c, ", option->letter)
					    : fprintf(stream, "      ");

		column += fprintf(stream, "--%s", option->name);
		if (option->argument)
			column += fprintf(stream, " %s", option->argument);
		print_wrapped(option->help, column, stream);
	}
}
