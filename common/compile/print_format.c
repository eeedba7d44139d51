#include "compile/print_format.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static const struct {
	const char *suffix;
	char letter;
	enum print_kind kind;
} pointer_suffixes[] = {
	{ "", 'p' },
	{ "K", 'p' },
	{ "x", 'p' },
	{ "S", 'S' },
	{ "s", 'S' },
	{ "B", 'S' },
	{ "ks", 's', PRINT_STRING },
	{ "us", 's', PRINT_STRING },
	{ "I4", 'I', PRINT_IPV4_ADDRESS },
	{ "i4", 'i', PRINT_IPV4_ADDRESS },
	{ "I6", 'I', PRINT_IPV6_ADDRESS },
	{ "I6c", 'I', PRINT_IPV6_ADDRESS },
	{ "i6", 'i', PRINT_IPV6_ADDRESS },
	{ "M", 'M', PRINT_MAC_ADDRESS },
	{ "m", 'm', PRINT_MAC_ADDRESS },
};

/* As in the kernel, all the letters and digits after %p belong to it. */
static void parse_pointer_suffix(struct print_conversion *conversion)
{
	const char *suffix = conversion->end;

	while (isalnum((unsigned char)*conversion->end))
		conversion->end++;

	size_t length = (size_t)(conversion->end - suffix);
	conversion->letter = '\0';
	conversion->is_compressed = conversion->end[-1] == 'c';
	for (size_t i = 0; i < countof(pointer_suffixes); i++) {
		if (strlen(pointer_suffixes[i].suffix) == length &&
		    strncmp(pointer_suffixes[i].suffix, suffix, length) == 0) {
			conversion->letter = pointer_suffixes[i].letter;
			conversion->kind = pointer_suffixes[i].kind;
		}
	}
}

struct print_conversion print_format_find_conversion(const char *format)
{
	struct print_conversion conversion = { strchr(format, '%') };

	if (!conversion.start)
		return conversion;

	const char *at = conversion.start + 1;
	for (; *at == '-' || *at == '0'; at++)
		*(*at == '-' ? &conversion.left_aligned : &conversion.zero_padded) = true;
	for (; *at >= '0' && *at <= '9'; at++)
		conversion.width = MIN(conversion.width * 10 + (*at - '0'), PRINT_STRING_LIMIT);
	for (; *at == 'l' || *at == 'z'; at++)
		conversion.is_long = true;
	if (strchr("%diuxXcs", *at))
		conversion.letter = *at;
	conversion.kind = *at == 's' ? PRINT_STRING : PRINT_NUMBER;
	conversion.end = at + (*at != '\0');
	if (*at == 'p')
		parse_pointer_suffix(&conversion);
	return conversion;
}

bool print_format_check(const char *format, size_t *argument_count, unsigned *kinds)
{
	*argument_count = *kinds = 0;
	for (struct print_conversion next; (next = print_format_find_conversion(format)).start;
	     format = next.end) {
		if (!next.letter)
			return fail("bpf_trace_printk does not know '%.*s'",
				    (int)(next.end - next.start), next.start);
		if (next.letter == '%')
			continue;
		if (*argument_count == PRINT_ARGUMENTS)
			return fail("bpf_trace_printk takes at most %d values", PRINT_ARGUMENTS);
		*kinds |= (unsigned)next.kind << 4 * (*argument_count)++;
	}
	return true;
}
