#include "compile/codec.h"

#include <stdckdint.h>
#include <string.h>
#include <sys/param.h>

void encode_number(FILE *stream, uint64_t number)
{
	fwrite(&number, sizeof(number), 1, stream);
}

void encode_bytes(FILE *stream, const void *bytes, size_t size)
{
	static const char padding[sizeof(uint64_t)];

	encode_number(stream, size);
	if (size)
		fwrite(bytes, 1, size, stream);
	fwrite(padding, 1, roundup(size, sizeof(padding)) - size, stream);
}

void encode_string(FILE *stream, const char *string)
{
	encode_bytes(stream, string, strlen(string) + 1);
}

[[nodiscard]] static const void *take(struct decoder *decoder, uint64_t size)
{
	const char *taken = decoder->next;
	size_t padded_size;

	if (decoder->failed || ckd_add(&padded_size, size, -size % sizeof(uint64_t)) ||
	    padded_size > decoder->left) {
		decoder->failed = true;
		return nullptr;
	}
	decoder->next += padded_size;
	decoder->left -= padded_size;
	return taken;
}

uint64_t decode_number(struct decoder *decoder)
{
	uint64_t number = 0;
	const void *bytes = take(decoder, sizeof(number));

	if (bytes)
		memcpy(&number, bytes, sizeof(number));
	return number;
}

uint32_t decode_u32(struct decoder *decoder)
{
	uint64_t number = decode_number(decoder);

	decoder->failed |= number > UINT32_MAX;
	return decoder->failed ? 0 : (uint32_t)number;
}

const void *decode_bytes(struct decoder *decoder, size_t *size)
{
	uint64_t claimed = decode_number(decoder);
	const void *bytes = take(decoder, claimed);

	*size = bytes ? claimed : 0;
	return bytes ? bytes : "";
}

const char *decode_string(struct decoder *decoder)
{
	size_t size;
	const char *string = decode_bytes(decoder, &size);

	decoder->failed |= size == 0 || string[size - 1] != '\0';
	return decoder->failed ? "" : string;
}
