#include "positions.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "compile/lexer.h"
#include "compile/source.h"

/* Aligning two lines takes a table of the product of their token counts. */
constexpr size_t ALIGNMENT_TABLE_LIMIT = 16 << 20;

enum version {
	ORIGINAL,
	REWRITTEN,
	VERSION_COUNT
};

/* Its key is its #line directive. */
struct line {
	struct span {
		const char *start;
		size_t length;
	} versions[VERSION_COUNT];
	/* For each byte of the rewritten line, the original column. NULL until it is needed. */
	unsigned *columns;
	UT_hash_handle hh;
};

typedef ARRAY_OF(struct token) tokens;

static struct line *lines;

static void index_source(const char *source, enum version version)
{
	struct line *line = nullptr;

	for (const char *start = source, *end; *start; start = end + (*end == '\n')) {
		end = strchrnul(start, '\n');

		size_t length = (size_t)(end - start);
		if (text_starts_with(start, "#line ") && end[-1] == '"') {
			HASH_FIND(hh, lines, start, (unsigned)length, line);
			if (!line && version == ORIGINAL &&
			    !memmem(start, length, "\"/virtual/", 10)) {
				line = NEW(struct line);
				HASH_ADD_KEYPTR(hh, lines, start, (unsigned)length, line);
			}
		} else if (line && length && (*start != '#' || !line->versions[version].start)) {
			line->versions[version] = (struct span){ start, length };
		}
	}
}

void positions_set_original(const char *source)
{
	index_source(source, ORIGINAL);
}

void positions_set_rewritten(const char *source)
{
	index_source(source, REWRITTEN);
}

static struct line *find_exact_line(const char *file, unsigned number)
{
	AUTO_FREE char *directive = nullptr;
	size_t size;
	struct line *line;
	FILE *stream = must(open_memstream(&directive, &size));

	source_write_line_directive(file, number, stream);
	fclose(stream);
	HASH_FIND(hh, lines, directive, (unsigned)size - 1, line);
	return line;
}

/* Debug information puts "./" before a relative path. */
static struct line *find_line(const char **file, unsigned number)
{
	if (text_starts_with(*file, "/virtual/"))
		return nullptr;

	struct line *line = find_exact_line(*file, number);
	if (line || !text_starts_with(*file, "./"))
		return line;
	*file += 2;
	return find_exact_line(*file, number);
}

bool positions_have_line(const char *file, unsigned line)
{
	return find_line(&file, line) != nullptr;
}

static tokens split_tokens(const char *text)
{
	tokens all = {};

	FOR_EACH_TOKEN (token, text)
		APPEND(all, token);
	return all;
}

/* Generated code is mostly punctuation, so a match of anything else says more. */
static uint32_t get_match_weight(struct token left, struct token right)
{
	if (left.length != right.length || memcmp(left.start, right.start, left.length) != 0)
		return 0;
	return left.kind == TOKEN_PUNCTUATION ? 1 : 8;
}

/*
 * By the heaviest common subsequence of tokens. A generated token gets the column of the next
 * original one. Matches are as late as possible, because libbcc generates code before an operand.
 */
static unsigned *align_columns(const struct line *line)
{
	const struct span *spans = line->versions;
	AUTO_FREE char *original = must(strndup(spans[ORIGINAL].start, spans[ORIGINAL].length));
	AUTO_FREE char *rewritten = must(strndup(spans[REWRITTEN].start, spans[REWRITTEN].length));
	AUTO_FREE_ARRAY tokens from = split_tokens(original), to = split_tokens(rewritten);
	unsigned *columns = allocate_zeroed(spans[REWRITTEN].length, sizeof(*columns));
	size_t width = to.count + 1;

	if (!from.count || (from.count + 1) * width > ALIGNMENT_TABLE_LIMIT)
		return columns;

	AUTO_FREE uint32_t *scores = allocate_zeroed((from.count + 1) * width, sizeof(*scores));
	for (size_t i = 1; i <= from.count; i++) {
		for (size_t j = 1; j <= to.count; j++) {
			uint32_t *score = &scores[i * width + j];
			uint32_t matched = *(score - width - 1) +
					   get_match_weight(from.items[i - 1], to.items[j - 1]);

			*score = MAX(matched, MAX(*(score - width), *(score - 1)));
		}
	}

	size_t end = spans[REWRITTEN].length, i = from.count;
	struct token owner = from.items[i - 1];
	for (size_t j = to.count; j > 0; j--) {
		while (i && !get_match_weight(from.items[i - 1], to.items[j - 1]) &&
		       scores[i * width + j] != scores[i * width + j - 1])
			i--;
		if (i && get_match_weight(from.items[i - 1], to.items[j - 1]))
			owner = from.items[--i];
		while (end > (size_t)(to.items[j - 1].start - rewritten))
			columns[--end] = (unsigned)(owner.start - original) + 1;
	}
	return columns;
}

static unsigned translate_column(struct line *line, unsigned column)
{
	struct span original = line->versions[ORIGINAL], rewritten = line->versions[REWRITTEN];
	unsigned first_column = (unsigned)strspn(original.start, " \t") + 1;

	if (!column || column > rewritten.length)
		return first_column;
	if (original.length == rewritten.length &&
	    memcmp(original.start, rewritten.start, original.length) == 0)
		return column;
	if (!line->columns)
		line->columns = align_columns(line);
	return line->columns[column - 1] ?: first_column;
}

struct position positions_translate(const char *file, unsigned line, unsigned column)
{
	struct line *found = find_line(&file, line);

	if (!found || !found->versions[ORIGINAL].start)
		return (struct position){ *file ? file : nullptr, line, column };
	return (struct position){ file, line, translate_column(found, column),
				  found->versions[ORIGINAL].start,
				  (int)found->versions[ORIGINAL].length };
}
