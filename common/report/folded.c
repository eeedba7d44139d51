#include "report/folded.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"

/* Lines are read into blocks and stay there. */
constexpr size_t BLOCK_SIZE = 4 * FOLDED_LINE_LIMIT;
constexpr double LARGEST_COUNT = 1e19;

struct reader {
	struct folded *folded;
	const struct folded_input *input;
	size_t line_number;
	/* A name can end in a number, so only the whole file shows whether it has two columns. */
	folded_stacks two_column_stacks;
	size_t two_column_count, first_one_column_line;
};

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

char *folded_join(const strings *frames)
{
	size_t size = 1;

	FOR_EACH (frame, *frames)
		size += strlen(*frame) + 2;

	char *joined = allocate_zeroed(size, 1), *end = joined;
	for (size_t i = frames->count; i--;) {
		char *name = end;

		end = stpcpy(name, *frames->items[i] ? frames->items[i] : "?");
		text_make_printable(name, "");
		while ((name = strchr(name, ';')))
			*name = ':';
		if (i)
			*end++ = FRAME_SEPARATOR;
	}

	/* Otherwise the line would be read as a comment. */
	char *first = joined + strspn(joined, " ");
	if (*first == '#' && (is_blank(first[1]) || frames->count == 1))
		*first = '?';
	return joined;
}

void folded_add(struct folded *folded, char *frames, double count, double baseline)
{
	APPEND(folded->storage, frames);
	APPEND(folded->stacks, (struct folded_stack){ frames, strlen(frames), count, baseline });
}

/* Without a branch on the bytes, so that the compiler can do many at once. */
static size_t mark_separators(char *restrict frames, size_t length)
{
	size_t separators = 0;

	for (size_t i = 0; i < length; i++) {
		char byte = frames[i];

		separators += byte == ';';
		frames[i] = byte == ';' ? FRAME_SEPARATOR : byte == FRAME_SEPARATOR ? '?' : byte;
	}
	return separators;
}

static char *trim_end(const char *start, char *end)
{
	while (end > start && is_blank(end[-1]))
		end--;
	return end;
}

/* If the text up to `*end` ends in a blank and a number, moves `*end` back to exclude them. */
[[nodiscard]] static bool take_count(const char *line, char **end, double *count)
{
	char *number = *end;

	while (number > line && (isdigit((unsigned char)number[-1]) || number[-1] == '.'))
		number--;
	if (number == *end || number == line || !is_blank(number[-1]))
		return false;
	**end = '\0';
	if (!parse_decimal(number, 0, LARGEST_COUNT, count))
		return false;
	*end = trim_end(line, number);
	return true;
}

static void add_stack(struct reader *reader, const char *line, const char *frames, char *end,
		      double count)
{
	struct folded_stack stack = { frames, (size_t)MAX(end - frames, 0) };

	*(reader->input->as_baseline ? &stack.baseline : &stack.count) = count;
	APPEND(reader->folded->stacks, stack);
	if (reader->input->column_count == 1)
		return;
	if (!take_count(line, &end, &stack.baseline)) {
		reader->first_one_column_line =
			reader->first_one_column_line ?: reader->line_number;
		return;
	}
	reader->two_column_count++;
	stack.length = (size_t)MAX(end - frames, 0);
	stack.count = count;
	if (!reader->first_one_column_line)
		APPEND(reader->two_column_stacks, stack);
}

/* `end` is writable. */
[[nodiscard]] static bool parse_line(struct reader *reader, char *line, char *end)
{
	char *start = line;
	double count;

	if (end - start > FOLDED_LINE_LIMIT)
		return fail("it is longer than the limit of %d KiB", FOLDED_LINE_LIMIT >> 10);
	if (memchr(start, '\0', (size_t)(end - start)))
		return fail(
			"it has a NUL byte: this is a binary file or UTF-16, not folded stacks");
	while (start < end && is_blank(*start))
		start++;
	end = trim_end(start, end);
	if (start == end)
		return true;
	if (memchr(start, '\r', (size_t)(end - start)))
		return fail("it has a carriage return inside it; lines must end in LF or CRLF");
	*end = '\0';

	/* The outermost frame is often a task's name, which can start with '#' too. */
	if (*start == '#' && (is_blank(start[1]) || !strchr(start, ';')))
		return true;
	if (!take_count(line, &end, &count))
		return *start == '#' || fail("expected frames, a space and a count, such as "
					     "'main;work 12', but it ends in '%s'",
					     end - MIN(end - start, 40));
	if (mark_separators(start, (size_t)MAX(end - start, 0)) >= FOLDED_DEPTH_LIMIT)
		return fail("it has more than the limit of %d frames", FOLDED_DEPTH_LIMIT);
	add_stack(reader, line, start, end, count);
	return true;
}

[[nodiscard]] static ssize_t read_fully(int descriptor, char *buffer, size_t size)
{
	size_t done = 0;
	ssize_t got = 1;

	while (done < size &&
	       (got = TEMP_FAILURE_RETRY(read(descriptor, buffer + done, size - done))) > 0)
		done += (size_t)got;
	return got < 0 ? got : (ssize_t)done;
}

[[nodiscard]] static bool read_lines(struct reader *reader)
{
	const char *name = reader->input->name;
	char *line = "", *end = line;

	for (uint64_t total = 0; total < FOLDED_SIZE_LIMIT;) {
		size_t carried = (size_t)(end - line);
		char *block = *APPEND(reader->folded->storage, must(malloc(BLOCK_SIZE + 1)));
		ssize_t got = read_fully(reader->input->descriptor, mempcpy(block, line, carried),
					 BLOCK_SIZE - carried);

		if (got < 0)
			return fail_errno("cannot read %s", name);
		end = block + carried + got;
		*end = '\0';
		line = total == 0 && text_starts_with(block, BYTE_ORDER_MARK) ? block + 3 : block;
		total += (uint64_t)got;

		bool is_last = end < block + BLOCK_SIZE;
		for (char *stop; line < end; line = stop + 1, reader->line_number++) {
			stop = memchr(line, '\n', (size_t)(end - line));
			if (!stop && !is_last && end - line <= FOLDED_LINE_LIMIT)
				break;
			stop = stop ? stop : end;
			if (!parse_line(reader, line, stop))
				return fail("%s, line %zu: %s", name, reader->line_number,
					    error_message());
		}
		if (is_last)
			return true;
	}
	return fail("%s is larger than the limit of %d GiB", name, (int)(FOLDED_SIZE_LIMIT >> 30));
}

bool folded_read(struct folded *folded, struct folded_input *input)
{
	struct reader reader = { folded, input, .line_number = 1 };
	size_t first_index = folded->stacks.count;
	bool is_read = read_lines(&reader);
	AUTO_FREE_ARRAY folded_stacks two_column_stacks = reader.two_column_stacks;

	if (!is_read)
		return false;
	if (!input->column_count)
		input->column_count =
			2 * reader.two_column_count > folded->stacks.count - first_index ? 2 : 1;
	if (input->column_count == 1)
		return true;
	if (reader.first_one_column_line)
		return fail(
			"%s, line %zu: expected two counts, but it has one; if the other lines' "
			"names end in numbers, use --columns 1",
			input->name, reader.first_one_column_line);
	folded->stacks.count = first_index;
	FOR_EACH (stack, two_column_stacks)
		APPEND(folded->stacks, *stack);
	return true;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct folded_stack *a = left, *b = right;

	return memcmp(a->frames, b->frames, MIN(a->length, b->length))
		       ?: COMPARE(a->length, b->length);
}

void folded_sort(struct folded *folded)
{
	size_t kept = 0;

	SORT(folded->stacks, compare_stacks);
	FOR_EACH (stack, folded->stacks) {
		struct folded_stack *previous = kept ? &folded->stacks.items[kept - 1] : nullptr;

		if (previous && previous->length == stack->length &&
		    compare_stacks(previous, stack) == 0) {
			previous->count += stack->count;
			previous->baseline += stack->baseline;
		} else {
			folded->stacks.items[kept++] = *stack;
		}
	}
	folded->stacks.count = kept;
}

/* Each remainder goes to the next stack, which shares most of its frames. */
void folded_round(struct folded *folded)
{
	double remainder = 0;

	FOR_EACH (stack, folded->stacks) {
		if (stack->count == 0)
			continue;

		double exact = stack->count + remainder;
		stack->count = fmax(round(exact), 0);
		remainder = exact - stack->count;
	}
}

double folded_total(const struct folded *folded)
{
	double total = 0;

	FOR_EACH (stack, folded->stacks)
		total += stack->count;
	return total;
}

void folded_write(const struct folded *folded, FILE *stream)
{
	FOR_EACH (stack, folded->stacks) {
		if (stack->count == 0)
			continue;
		for (size_t i = 0; i < stack->length; i++)
			putc_unlocked(stack->frames[i] == FRAME_SEPARATOR ? ';' : stack->frames[i],
				      stream);
		fprintf(stream, " %.15g\n", stack->count);
	}
}

void folded_release(struct folded *folded)
{
	free(folded->stacks.items);
	strings_free(&folded->storage);
	*folded = (struct folded){};
}

size_t folded_frame_length(const struct folded_stack *stack, size_t offset)
{
	const char *separator =
		memchr(stack->frames + offset, FRAME_SEPARATOR, stack->length - offset);

	return (separator ? (size_t)(separator - stack->frames) : stack->length) - offset;
}
