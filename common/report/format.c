#include "report/format.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

struct phrase format_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct phrase phrase;
	double value = (double)ns;
	size_t unit = 0;

	if (ns == UNKNOWN)
		return (struct phrase){ "-" };
	for (; value >= 999.5 && unit + 1 < countof(units); unit++)
		value /= 1000;
	snprintf(phrase.text, sizeof(phrase.text), "%.*f %s",
		 unit == 0 || value >= 99.95 ? 0
		 : value >= 9.995            ? 1
					     : 2,
		 value, units[unit]);
	return phrase;
}

struct phrase format_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
	struct phrase phrase;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < countof(units); unit++)
		value /= 1024;
	snprintf(phrase.text, sizeof(phrase.text), "%.4g %s", value, units[unit]);
	return phrase;
}

struct phrase format_id(uint32_t id)
{
	struct phrase phrase = { "-" };

	if (!(id & ID_HIDDEN))
		snprintf(phrase.text, sizeof(phrase.text), "%" PRIu32, id);
	return phrase;
}

struct phrase format_comm(const char comm[COMM_SIZE])
{
	struct phrase phrase = { "" };

	memcpy(phrase.text, comm, strnlen(comm, COMM_SIZE));
	text_make_printable(phrase.text, "");
	return phrase;
}

struct phrase format_time_of_day(uint64_t unix_ns)
{
	struct phrase phrase;
	time_t seconds = (time_t)(unix_ns / SECOND);
	struct tm local;

	strftime(phrase.text, sizeof(phrase.text), "%H:%M:%S", localtime_r(&seconds, &local));
	return phrase;
}

void print_number(FILE *stream, uint64_t number, int width)
{
	char digits[20];
	int count = 0;

	do {
		digits[count++] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	for (; width > count; width--)
		putc_unlocked(' ', stream);
	while (count)
		putc_unlocked(digits[--count], stream);
}

void print_bar(FILE *stream, uint64_t value, uint64_t largest, int width, char mark)
{
	int filled = largest ? (int)((double)value * width / (double)largest) : 0;

	for (int i = 0; i < width; i++)
		putc_unlocked(i < filled ? mark : ' ', stream);
}

void print_printable(FILE *stream, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		uint32_t character = (unsigned char)*text;
		size_t length =
			character < 0x80 ? 1 : text_decode(text, (size_t)(end - text), &character);

		if (length == 0 || text_is_control(character))
			putc_unlocked('?', stream);
		else if (length == 1)
			putc_unlocked(*text, stream);
		else
			fwrite_unlocked(text, 1, length, stream);
		text += MAX(length, 1);
	}
}

void print_frames(FILE *stream, const strings *frames)
{
	FOR_EACH (frame, *frames) {
		fputs_unlocked("        ", stream);
		print_printable(stream, *frame, strlen(*frame));
		putc_unlocked('\n', stream);
	}
}
