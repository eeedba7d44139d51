/* The formats of bpf_trace_printk(), which the helper checks and the command fills in. */
#pragma once

#include <stddef.h>

constexpr int PRINT_ARGUMENTS = 6;
/* A longer string is cut, and marked. */
constexpr int PRINT_STRING_LIMIT = 256;
/* What a string takes in a record: enough to show that it is longer, in whole words. */
constexpr int PRINT_STRING_SIZE = PRINT_STRING_LIMIT + 8;

/* What the program copies for an argument. Above PRINT_STRING, it is half a count of bytes. */
enum print_kind {
	PRINT_NUMBER,
	PRINT_STRING,
	PRINT_IPV4_ADDRESS = 2,
	PRINT_MAC_ADDRESS = 3,
	PRINT_IPV6_ADDRESS = 8,
};

struct print_conversion {
	const char *start, *end; /* `start` is NULL if there is none */
	int width;
	bool left_aligned, zero_padded, is_long;
	/* After %p, that of the suffix: 'S' for a symbol, 'I', 'i', 'M' or 'm' for an address. */
	char letter;
	enum print_kind kind;
	bool is_compressed; /* %pI6c */
};

struct print_conversion print_format_find_conversion(const char *format);
/* Fails on a conversion that is not known. `kinds` gets a print_kind in 4 bits for each argument.
 */
[[nodiscard]] bool print_format_check(const char *format, size_t *argument_count, unsigned *kinds);
