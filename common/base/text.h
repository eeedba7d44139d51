/* Text from outside: task names, symbols and paths, which may hold any bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Decodes the character at `text` and returns its length, or 0 if the bytes are not UTF-8. */
size_t text_decode(const char *text, size_t size, uint32_t *character);

/* C0 and C1 controls, and the characters that reorder or break a line. */
bool text_is_control(uint32_t character);

/* Replaces each byte of invalid UTF-8, and of controls that are not in `allowed`, with '?'. */
void text_make_printable(char *text, const char *allowed);

bool text_starts_with(const char *text, const char *prefix);
/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
