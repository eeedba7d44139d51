#include "system/rust_names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define BASE_62_DIGITS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HASH_PREFIX "17h"

constexpr size_t HASH_LENGTH = 16;
/* Back references can form cycles, and can expand exponentially. */
constexpr int STEP_LIMIT = 2000;

struct parser {
	const char *start, *cursor;
	FILE *stream;
	int mute_depth; /* above 0, input is parsed but not printed */
	int step_count;
	bool has_failed;
};

static void print_text(const struct parser *parser, const char *text)
{
	if (!parser->mute_depth)
		fputs(text, parser->stream);
}

static bool accept_tag(struct parser *parser, char tag)
{
	bool matches = *parser->cursor == tag;

	parser->cursor += matches;
	return matches;
}

static char read_tag(struct parser *parser)
{
	parser->has_failed |= !*parser->cursor || ++parser->step_count > STEP_LIMIT;
	return parser->has_failed ? '\0' : *parser->cursor++;
}

/* A decimal length, and then that many bytes. v0 may put an underscore between them. */
[[nodiscard]] static char *read_identifier(struct parser *parser, bool is_v0)
{
	size_t length = 0;

	parser->has_failed |= !isdigit(*parser->cursor);
	if (!accept_tag(parser, '0'))
		length = strtoul(parser->cursor, (char **)&parser->cursor, 10);
	if (is_v0)
		accept_tag(parser, '_');

	char *identifier = must(strndup(parser->cursor, length));
	parser->has_failed |= strlen(identifier) != length;
	parser->cursor += strlen(identifier);
	return identifier;
}

/* Returns the length of the escape at `text`, or 0 if there is none. */
static size_t print_legacy_escape(const struct parser *parser, const char *text)
{
	static const char *const escapes[][2] = {
		{ "..", "::" },  { "$SP$", "@" }, { "$BP$", "*" }, { "$RF$", "&" }, { "$LT$", "<" },
		{ "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" }, { "$C$", "," },
	};
	char *end;

	for (size_t i = 0; i < countof(escapes); i++) {
		if (text_starts_with(text, escapes[i][0])) {
			print_text(parser, escapes[i][1]);
			return strlen(escapes[i][0]);
		}
	}
	if (!text_starts_with(text, "$u"))
		return 0;

	unsigned long character = strtoul(text + 2, &end, 16);
	if (*end != '$' || character < ' ' || character > '~')
		return 0;
	fputc((int)character, parser->stream);
	return (size_t)(end + 1 - text);
}

static bool is_legacy_hash(const char *text)
{
	const char *hash = text_after(text, HASH_PREFIX);

	return hash && strspn(hash, "0123456789abcdef") == HASH_LENGTH && hash[HASH_LENGTH] == 'E';
}

static void parse_legacy_path(struct parser *parser)
{
	for (const char *separator = ""; !parser->has_failed && !is_legacy_hash(parser->cursor);
	     separator = "::") {
		AUTO_FREE char *identifier = read_identifier(parser, false);

		print_text(parser, separator);
		for (const char *text = identifier + text_starts_with(identifier, "_$"); *text;) {
			size_t length = print_legacy_escape(parser, text);

			if (!length)
				fputc(*text++, parser->stream);
			text += length;
		}
	}
}

static uint64_t read_base_62(struct parser *parser)
{
	uint64_t value = 0;

	if (accept_tag(parser, '_'))
		return 0;
	for (; isalnum(*parser->cursor); parser->cursor++)
		value = value * 62 + strcspn(BASE_62_DIGITS, (char[]){ *parser->cursor, '\0' });
	parser->has_failed |= !accept_tag(parser, '_');
	return value + 1;
}

/* For a disambiguator, a lifetime or a binder. */
static void skip_tagged_number(struct parser *parser, char tag)
{
	if (accept_tag(parser, tag))
		read_base_62(parser);
}

static void parse_identifier(struct parser *parser)
{
	skip_tagged_number(parser, 's');
	accept_tag(parser, 'u');

	AUTO_FREE char *identifier = read_identifier(parser, true);
	print_text(parser, identifier);
}

static void parse_type(struct parser *parser);

static void skip_with(struct parser *parser, void (*parse)(struct parser *))
{
	parser->mute_depth++;
	parse(parser);
	parser->mute_depth--;
}

static void skip_constant(struct parser *parser)
{
	if (accept_tag(parser, 'B')) {
		read_base_62(parser);
	} else if (read_tag(parser) != 'p') {
		parser->cursor += strspn(parser->cursor, "n0123456789abcdef");
		parser->has_failed |= !accept_tag(parser, '_');
	}
}

/* Generic arguments, or the members of a tuple. */
static void parse_list(struct parser *parser)
{
	for (const char *separator = ""; !parser->has_failed && !accept_tag(parser, 'E');
	     separator = ", ") {
		print_text(parser, separator);
		if (accept_tag(parser, 'L'))
			read_base_62(parser);
		else if (accept_tag(parser, 'K'))
			skip_constant(parser);
		else
			parse_type(parser);
	}
}

static void parse_nested_path(struct parser *parser)
{
	char space = read_tag(parser);

	parse_type(parser);
	print_text(parser, space == 'C' ? "::{{closure}}" : space == 'S' ? "::{{shim}}" : "");
	if (islower(space) && *parser->cursor != '0')
		print_text(parser, "::");
	parser->mute_depth += !islower(space);
	parse_identifier(parser);
	parser->mute_depth -= !islower(space);
}

static void parse_trait_path(struct parser *parser)
{
	print_text(parser, "<");
	parse_type(parser);
	print_text(parser, " as ");
	parse_type(parser);
	print_text(parser, ">");
}

static void skip_function_type(struct parser *parser)
{
	skip_tagged_number(parser, 'G');
	accept_tag(parser, 'U');
	if (accept_tag(parser, 'K') && !accept_tag(parser, 'C'))
		parse_identifier(parser);
	parse_list(parser);
	parse_type(parser);
}

static void parse_dyn_type(struct parser *parser)
{
	skip_tagged_number(parser, 'G');
	for (const char *separator = "dyn "; !parser->has_failed && !accept_tag(parser, 'E');
	     separator = " + ") {
		print_text(parser, separator);
		parse_type(parser);
		while (accept_tag(parser, 'p')) {
			skip_with(parser, parse_identifier);
			skip_with(parser, parse_type);
		}
	}
	skip_tagged_number(parser, 'L');
}

static void follow_back_reference(struct parser *parser)
{
	uint64_t offset = read_base_62(parser);
	const char *next = parser->cursor;

	parser->has_failed |= offset >= (uint64_t)(next - parser->start);
	if (parser->has_failed || parser->mute_depth)
		return;
	parser->cursor = parser->start + offset;
	parse_type(parser);
	parser->cursor = next;
}

/* A path is a type too. */
static void parse_type(struct parser *parser)
{
	static const char *const basic_types['z' - 'a' + 1] = {
		"i8",    "bool",  "char", "f64", "str",   "f32",  nullptr, "u8",    "isize",
		"usize", nullptr, "i32",  "u32", "i128",  "u128", "_",     nullptr, nullptr,
		"i16",   "u16",   "()",   "...", nullptr, "i64",  "u64",   "!",
	};
	char tag = read_tag(parser);

	switch (tag) {
	case 'C':
		parse_identifier(parser);
		break;
	case 'N':
		parse_nested_path(parser);
		break;
	case 'M':
	case 'X':
		skip_tagged_number(parser, 's');
		skip_with(parser, parse_type);
		(tag == 'M' ? parse_type : parse_trait_path)(parser);
		break;
	case 'Y':
		parse_trait_path(parser);
		break;
	case 'I':
		parse_type(parser);
		skip_with(parser, parse_list);
		break;
	case 'B':
		follow_back_reference(parser);
		break;
	case 'A':
	case 'S':
		print_text(parser, "[");
		parse_type(parser);
		if (tag == 'A')
			skip_constant(parser);
		print_text(parser, "]");
		break;
	case 'T':
		print_text(parser, "(");
		parse_list(parser);
		print_text(parser, ")");
		break;
	case 'R':
	case 'Q':
		skip_tagged_number(parser, 'L');
		print_text(parser, tag == 'R' ? "&" : "&mut ");
		parse_type(parser);
		break;
	case 'P':
	case 'O':
		print_text(parser, tag == 'P' ? "*const " : "*mut ");
		parse_type(parser);
		break;
	case 'F':
		print_text(parser, "fn");
		skip_with(parser, skip_function_type);
		break;
	case 'D':
		parse_dyn_type(parser);
		break;
	default:
		if (tag >= 'a' && tag <= 'z' && basic_types[tag - 'a'])
			print_text(parser, basic_types[tag - 'a']);
		else
			parser->has_failed = true;
	}
}

char *rust_demangle(const char *symbol)
{
	const char *v0 = text_after(symbol, "_R");
	const char *legacy = strstr(symbol, HASH_PREFIX) ? text_after(symbol, "_ZN") : nullptr;
	char *name;
	size_t size;

	if (!legacy && !(v0 && isupper(*v0)))
		return nullptr;

	struct parser parser = { v0, v0 ?: legacy, must(open_memstream(&name, &size)) };
	(v0 ? parse_type : parse_legacy_path)(&parser);
	fclose(parser.stream);
	if (!parser.has_failed)
		return name;
	free(name);
	return nullptr;
}
