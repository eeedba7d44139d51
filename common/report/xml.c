#include "report/xml.h"

#include "base/text.h"

static const char *replacement_for(uint32_t character)
{
	switch (character) {
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '&':
		return "&amp;";
	case '"':
		return "&quot;";
	case 0xfffe:
	case 0xffff:
		return "?";
	default:
		return text_is_control(character) ? "?" : nullptr;
	}
}

void xml_print_text(FILE *stream, const char *text, size_t size)
{
	const char *end = text + size, *unwritten = text;

	while (text < end) {
		uint32_t character;
		size_t length = text_decode(text, (size_t)(end - text), &character);
		const char *replacement = length ? replacement_for(character) : "?";

		if (replacement) {
			fwrite_unlocked(unwritten, 1, (size_t)(text - unwritten), stream);
			fputs_unlocked(replacement, stream);
		}
		text += length ? length : 1;
		if (replacement)
			unwritten = text;
	}
	fwrite_unlocked(unwritten, 1, (size_t)(end - unwritten), stream);
}
