#include "binary/usdt_arguments.h"

#include <ctype.h>
#include <string.h>

#include "base/parse.h"

struct parser {
	const struct binary *binary;
	const struct usdt_site *site;
	struct usdt_argument *argument;
	const char *symbol_name;
	uint64_t symbol_address;
	bool is_symbol_ambiguous;
};

strings usdt_split_arguments(const struct usdt_site *site)
{
	strings arguments = {};

	for (const char *start = site->arguments; *(start += strspn(start, " "));) {
		const char *end = start;

		/* arm64 writes "[sp, 8]". */
		for (int depth = 0; *end && (*end != ' ' || depth); end++)
			depth += (*end == '[' || *end == '(') - (*end == ']' || *end == ')');
		strings_add(&arguments, "%.*s", (int)(end - start), start);
		start = end;
	}
	return arguments;
}

[[nodiscard]] static bool parse_register(const struct parser *parser, const char *name, int *index)
{
	name += strspn(name, " %");
	*index = parser->binary->architecture->find_register(name);
	return *index >= 0 || fail("'%s' is not a general register", name);
}

static void match_symbol(const struct elf_symbol *symbol, void *context)
{
	struct parser *parser = context;

	if (!symbol->is_defined || strcmp(symbol->name, parser->symbol_name) != 0)
		return;
	parser->is_symbol_ambiguous |=
		parser->symbol_address && parser->symbol_address != symbol->address;
	parser->symbol_address = symbol->address;
}

/* A sum of numbers and at most one symbol, whose address goes to `symbol_address`. */
[[nodiscard]] static bool parse_offset(struct parser *parser, const char *text)
{
	for (text += strspn(text, " #$"); *text;) {
		size_t length = strcspn(text + 1, "+-") + 1, sign_length = *text == '+';
		AUTO_FREE char *term = must(strndup(text + sign_length, length - sign_length));
		int64_t value = 0;

		text += length;
		if (isdigit(term[*term == '-'])) {
			if (!parse_int64(term, &value))
				return false;
		} else {
			parser->symbol_name = term;
			elf_file_visit_symbols(parser->binary->file, match_symbol, parser);
			parser->symbol_name = nullptr;
			if (!parser->symbol_address || parser->is_symbol_ambiguous)
				return fail("the file has no unique symbol '%s'; if it is "
					    "stripped, install "
					    "its debug file",
					    term);
		}
		parser->argument->offset =
			(int64_t)((uint64_t)parser->argument->offset + (uint64_t)value);
	}
	return true;
}

[[nodiscard]] static bool parse_scale(struct usdt_argument *argument, const char *text)
{
	uint64_t scale;

	if (!parse_integer(text, 1, 8, &scale))
		return false;
	argument->scale_shift = __builtin_ctzll(scale);
	return true;
}

/* %REGISTER, $CONSTANT, or OFFSET(%BASE,%INDEX,SCALE), of which any part may be absent. */
[[nodiscard]] static bool parse_x86_64_operand(struct parser *parser, char *text)
{
	struct usdt_argument *argument = parser->argument;

	if (*text == '%')
		return parse_register(parser, text, &argument->base_register);
	argument->is_in_memory = *text != '$';

	const char *offset = strsep(&text, "("), *base = strsep(&text, ",)"),
		   *index = strsep(&text, ",)"), *scale = strsep(&text, ")");
	if (!parse_offset(parser, offset) ||
	    (base && *base && !parse_register(parser, base, &argument->base_register)) ||
	    (index && *index && !parse_register(parser, index, &argument->index_register)) ||
	    (scale && *scale && !parse_scale(argument, scale)))
		return false;

	/* A uprobe's program sees the site's address in RIP. */
	uint64_t origin = base && strcmp(base, "%rip") == 0 ? parser->site->address : 0;
	argument->offset = (int64_t)((uint64_t)argument->offset + parser->symbol_address - origin);
	return true;
}

/* REGISTER, CONSTANT, [BASE], [BASE, OFFSET] or [BASE, INDEX, lsl SHIFT]. */
[[nodiscard]] static bool parse_arm64_operand(struct parser *parser, char *text)
{
	struct usdt_argument *argument = parser->argument;
	uint64_t shift = 0;

	if (strcmp(text, "xzr") == 0 || strcmp(text, "wzr") == 0)
		return true;
	if (*text != '[')
		return isalpha(*text) ? parse_register(parser, text, &argument->base_register)
				      : parse_offset(parser, text);
	argument->is_in_memory = true;
	text++;

	const char *base = strsep(&text, ",]"), *second = strsep(&text, ",]") ?: "",
		   *third = strsep(&text, "]") ?: "";
	if (!parse_register(parser, base, &argument->base_register))
		return false;
	if (second[strspn(second, " ")] != 'x')
		return (!*third && !strpbrk(second, "w:") && parse_offset(parser, second)) ||
		       fail("this addressing mode is not supported");
	if (*third && !parse_integer(third + strspn(third, " ls#"), 0, 3, &shift))
		return false;
	argument->scale_shift = (int)shift;
	return parse_register(parser, second, &argument->index_register);
}

bool usdt_parse_argument(const struct binary *binary, const struct usdt_site *site,
			 const char *text, struct usdt_argument *argument)
{
	struct parser parser = { binary, site, argument };
	const char *separator = strchr(text, '@');
	AUTO_FREE char *operand = must(strdup(separator ? separator + 1 : text));
	/* A floating-point value, as in "8f@", is read as its bits. */
	long size = separator ? strtol(text + (*text == '-'), nullptr, 10) : 8;

	if (!binary->architecture)
		return fail("arguments can be read only on x86-64 and arm64");
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return fail("its size is not 1, 2, 4 or 8 bytes");
	if (!*operand)
		return fail("it has no operand");
	*argument = (struct usdt_argument){ -1, -1, .is_signed = separator && *text == '-',
					    .size = (int)size };
	return (binary->architecture == &x86_64_architecture
			? parse_x86_64_operand
			: parse_arm64_operand)(&parser, operand);
}
