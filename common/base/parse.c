#include "base/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#define DIGITS "0123456789"
/* A century, or an exabyte: sums of a few such values stay within 64 bits. */
constexpr long double LARGEST_QUANTITY = 3.2e18L;

struct unit {
	const char *name;
	uint64_t factor;
};

bool parse_integer(const char *text, uint64_t minimum, uint64_t maximum, uint64_t *value)
{
	if (!*text || text[strspn(text, DIGITS)])
		return fail("'%s' is not a whole number", text);
	errno = 0;
	*value = strtoull(text, nullptr, 10);
	if (errno || *value < minimum || *value > maximum)
		return fail("%s is not between %" PRIu64 " and %" PRIu64, text, minimum, maximum);
	return true;
}

bool parse_int64(const char *text, int64_t *value)
{
	bool is_negative = *text == '-';
	const char *digits = text + is_negative;
	char *end;

	errno = 0;
	uint64_t magnitude = strtoull(digits, &end, text_starts_with(digits, "0x") ? 16 : 10);
	if (!strspn(digits, DIGITS) || *end)
		return fail("'%s' is not an integer", text);
	*value = (int64_t)magnitude;
	if (errno || (is_negative && ckd_sub(value, 0, magnitude)))
		return fail("%s does not fit in 64 bits", text);
	return true;
}

/* Returns what follows the number, or NULL if the text does not start with one. */
[[nodiscard]] static const char *read_decimal(const char *text, long double *value)
{
	size_t length = strspn(text, DIGITS ".");
	char *end;

	*value = strtold(text, &end);
	return length && end == text + length ? end : nullptr;
}

bool parse_decimal(const char *text, double minimum, double maximum, double *value)
{
	long double number;
	const char *rest = read_decimal(text, &number);

	if (!rest || *rest)
		return fail("'%s' is not a number", text);
	*value = (double)number;
	if (*value < minimum || *value > maximum)
		return fail("%s is not between %g and %g", text, minimum, maximum);
	return true;
}

[[nodiscard]] static bool parse_quantity(const char *text, const struct unit *units,
					 const char *expected, uint64_t *value)
{
	long double number;
	const char *suffix = read_decimal(text, &number);

	for (; suffix && units->name; units++) {
		if (strcmp(suffix, units->name) != 0)
			continue;
		number *= (long double)units->factor;
		if (number > LARGEST_QUANTITY)
			return fail("%s is too large", text);
		*value = (uint64_t)(number + 0.5L);
		return true;
	}
	return fail("'%s' is not %s", text, expected);
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", SECOND },         { "ns", 1 },
		{ "us", MICROSECOND },  { "ms", MILLISECOND },
		{ "s", SECOND },        { "m", 60 * SECOND },
		{ "h", 3600 * SECOND }, {},
	};

	return parse_quantity(text, units, "a time, such as 250us, 50ms, 1.5s, 10m or 2h", ns);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },        { "K", 1 << 10 }, { "k", 1 << 10 }, { "M", 1 << 20 },
		{ "m", 1 << 20 }, { "G", 1 << 30 }, { "g", 1 << 30 }, {},
	};

	return parse_quantity(text, units, "a size, such as 4096, 512K or 1.5M", bytes);
}
