#include "base/text.h"

#include <string.h>

size_t text_decode(const char *text, size_t size, uint32_t *character)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fU);
	}

	bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
	return *character < smallest[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_make_printable(char *text, const char *allowed)
{
	const char *end = text + strlen(text);

	while (text < end) {
		uint32_t character;
		size_t length = text_decode(text, (size_t)(end - text), &character);

		if (length == 0 || (text_is_control(character) && !strchr(allowed, *text)))
			*text++ = '?';
		else
			text += length;
	}
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return text_after(text, prefix) != nullptr;
}
