/* The binary form of images and cache entries: numbers, and byte strings with a length. */
#pragma once

#include <stdint.h>
#include <stdio.h>

void encode_number(FILE *stream, uint64_t number);
void encode_bytes(FILE *stream, const void *bytes, size_t size);
void encode_string(FILE *stream, const char *string);

/* Past the first fault every read gives 0 or "", so a caller checks `failed` once, at the end. */
struct decoder {
	const char *next;
	size_t left;
	bool failed;
};

uint64_t decode_number(struct decoder *decoder);
uint32_t decode_u32(struct decoder *decoder);
/* These point into the input, and are as aligned as it is, up to 8 bytes. */
const void *decode_bytes(struct decoder *decoder, size_t *size);
const char *decode_string(struct decoder *decoder);
