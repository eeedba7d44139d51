#include "print_record.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

constexpr size_t ADDRESS_COPY_SIZE = 16;

/* As the kernel's printk() does. */
static char *format_address(struct print_conversion conversion, const unsigned char *bytes)
{
	char text[INET6_ADDRSTRLEN] = "", *end = text;
	bool is_ipv4 = conversion.kind == PRINT_IPV4_ADDRESS;

	if (conversion.is_compressed)
		return must(strdup(inet_ntop(AF_INET6, bytes, text, sizeof(text))));
	for (unsigned i = 0; i < 2 * conversion.kind; i++) {
		if (i && is_ipv4)
			*end++ = '.';
		else if (i &&
			 (conversion.letter == 'M' || (conversion.letter == 'I' && i % 2 == 0)))
			*end++ = ':';
		end += is_ipv4 ? sprintf(end, "%0*u", conversion.letter == 'i' ? 3 : 1, bytes[i])
			       : sprintf(end, "%02x", bytes[i]);
	}
	return must(strdup(text));
}

[[nodiscard]] static char *convert(struct print_conversion conversion, uint64_t value,
				   const char *copy, struct stack_names *names)
{
	int digits = conversion.zero_padded && !conversion.left_aligned ? conversion.width : 0;
	uint64_t number = conversion.is_long ? value : (uint32_t)value, offset = 0;
	const char *symbol = conversion.letter == 'S'
				     ? stack_names_kernel_function(names, value, &offset)
				     : nullptr;

	if (conversion.kind > PRINT_STRING)
		return format_address(conversion, (const unsigned char *)copy);
	switch (conversion.letter) {
	case 'd':
	case 'i':
		return format_string("%0*" PRId64, digits,
				     conversion.is_long ? (int64_t)value : (int32_t)value);
	case 'u':
		return format_string("%0*" PRIu64, digits, number);
	case 'x':
		return format_string("%0*" PRIx64, digits, number);
	case 'X':
		return format_string("%0*" PRIX64, digits, number);
	case 'c':
		return format_string("%c", (char)value);
	case 's':
		return format_string("%.*s%s", PRINT_STRING_LIMIT, copy,
				     strnlen(copy, PRINT_STRING_SIZE) > PRINT_STRING_LIMIT
					     ? TRUNCATED_FRAME
					     : "");
	default:
		return symbol ? format_string("%s+0x%" PRIx64, symbol, offset)
			      : format_string("0x%" PRIx64, value);
	}
}

char *print_record_format(const struct print_record *record, const char *format,
			  struct stack_names *names)
{
	const uint64_t *argument = record->arguments;
	const char *copy = record->copies;
	size_t size;
	char *text;
	FILE *stream = must(open_memstream(&text, &size));

	for (struct print_conversion next; (next = print_format_find_conversion(format)).start;
	     format = next.end) {
		AUTO_FREE char *piece = next.letter == '%'
						? must(strdup("%"))
						: convert(next, *argument++, copy, names);

		copy += next.kind == PRINT_STRING ? PRINT_STRING_SIZE
			: next.kind               ? ADDRESS_COPY_SIZE
						  : 0;
		fprintf(stream, "%.*s%*s", (int)(next.start - format), format,
			next.left_aligned ? -next.width : next.width, piece);
	}
	fputs(format, stream);
	fclose(stream);
	if (size && text[size - 1] == '\n')
		text[size - 1] = '\0';
	return text;
}
