/* Strict parsing: the whole text is the value, or the error says what was expected. */
#pragma once

#include <stdint.h>

[[nodiscard]] bool parse_integer(const char *text, uint64_t minimum, uint64_t maximum,
				 uint64_t *value);
/* Decimal or 0x hex, from INT64_MIN to UINT64_MAX. Values above INT64_MAX keep their bits. */
[[nodiscard]] bool parse_int64(const char *text, int64_t *value);
/* Digits with an optional fraction: no sign, exponent, "inf" or "nan". */
[[nodiscard]] bool parse_decimal(const char *text, double minimum, double maximum, double *value);
/* A decimal and one of ns, us, ms, s, m, h. A bare number is seconds. */
[[nodiscard]] bool parse_duration(const char *text, uint64_t *ns);
/* A decimal and one of K, M, G, which are powers of 1024. A bare number is bytes. */
[[nodiscard]] bool parse_size(const char *text, uint64_t *bytes);
