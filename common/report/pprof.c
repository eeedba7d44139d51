#include "report/pprof.h"

#include <zlib.h>

#include "base/hash.h"

/* Field numbers. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	ID = 1, /* of a location, of a function, and of the function in a line */
	LOCATION_LINE = 4,
	FUNCTION_NAME = 2,
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

/* The first strings. A function's name follows, and its index is the function's ID too. */
enum {
	EMPTY,
	SAMPLES,
	COUNT,
	CPU,
	NANOSECONDS,
	FIRST_FUNCTION
};

/* 16 more than the window's bits asks zlib for gzip's wrapping. */
constexpr int GZIP_WINDOW = MAX_WBITS + 16;
constexpr int DEFAULT_MEMORY_LEVEL = 8;

typedef ARRAY_OF(unsigned char) message;

struct function {
	uint64_t id;
	UT_hash_handle hh;
};

static void put_varint(message *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		APPEND(*out, (unsigned char)(value | 0x80));
	APPEND(*out, (unsigned char)value);
}

static void put_number(message *out, unsigned field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

static void put_bytes(message *out, unsigned field, const void *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	if (size)
		memcpy(EXTEND(*out, size), bytes, size);
}

/* Empties `inner`. */
static void put_message(message *out, unsigned field, message *inner)
{
	put_bytes(out, field, inner->items, inner->count);
	inner->count = 0;
}

static void put_value_type(message *out, unsigned field, uint64_t type, uint64_t unit)
{
	AUTO_FREE_ARRAY message inner = {};

	put_number(&inner, VALUE_TYPE_TYPE, type);
	put_number(&inner, VALUE_TYPE_UNIT, unit);
	put_message(out, field, &inner);
}

/* Each function is a location as well, under the same ID. */
static uint64_t function_id(message *out, struct function **functions, const char *name,
			    size_t length)
{
	AUTO_FREE_ARRAY message inner = {}, line = {};
	struct function *function;

	HASH_FIND(hh, *functions, name, (unsigned)length, function);
	if (function)
		return function->id;
	function = NEW(struct function);
	function->id = FIRST_FUNCTION + HASH_COUNT(*functions);
	HASH_ADD_KEYPTR(hh, *functions, name, (unsigned)length, function);

	put_bytes(out, PROFILE_STRING, name, length);
	put_number(&inner, ID, function->id);
	put_number(&inner, FUNCTION_NAME, function->id);
	put_message(out, PROFILE_FUNCTION, &inner);
	put_number(&line, ID, function->id);
	put_number(&inner, ID, function->id);
	put_message(&inner, LOCATION_LINE, &line);
	put_message(out, PROFILE_LOCATION, &inner);
	return function->id;
}

static void put_sample(message *out, struct function **functions, const struct folded_stack *stack,
		       uint64_t period_ns)
{
	AUTO_FREE_ARRAY ARRAY_OF(uint64_t) ids = {};
	AUTO_FREE_ARRAY message inner = {};

	for (size_t offset = 0, length; offset <= stack->length; offset += length + 1) {
		length = folded_frame_length(stack, offset);
		APPEND(ids, function_id(out, functions, stack->frames + offset, length));
	}
	while (ids.count)
		put_number(&inner, SAMPLE_LOCATION, ids.items[--ids.count]);
	put_number(&inner, SAMPLE_VALUE, (uint64_t)stack->count);
	put_number(&inner, SAMPLE_VALUE, (uint64_t)stack->count * period_ns);
	put_message(out, PROFILE_SAMPLE, &inner);
}

static void write_gzipped(const message *profile, FILE *stream)
{
	z_stream zip = { .next_in = profile->items, .avail_in = (unsigned)profile->count };
	unsigned char chunk[16384];

	/* With these arguments it can only run out of memory. */
	if (deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, DEFAULT_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		must(nullptr);
	for (int status = Z_OK; status == Z_OK;) {
		zip.next_out = chunk;
		zip.avail_out = sizeof(chunk);
		status = deflate(&zip, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - zip.avail_out, stream);
	}
	deflateEnd(&zip);
}

void pprof_write(const struct folded *folded, struct pprof_times times, FILE *stream)
{
	static const char *const first_strings[] = {
		[EMPTY] = "",  [SAMPLES] = "samples",         [COUNT] = "count",
		[CPU] = "cpu", [NANOSECONDS] = "nanoseconds",
	};
	AUTO_FREE_ARRAY message profile = {};
	struct function *functions = nullptr;

	for (size_t i = 0; i < countof(first_strings); i++)
		put_bytes(&profile, PROFILE_STRING, first_strings[i], strlen(first_strings[i]));
	put_value_type(&profile, PROFILE_SAMPLE_TYPE, SAMPLES, COUNT);
	put_value_type(&profile, PROFILE_SAMPLE_TYPE, CPU, NANOSECONDS);
	put_value_type(&profile, PROFILE_PERIOD_TYPE, CPU, NANOSECONDS);
	put_number(&profile, PROFILE_PERIOD, times.period_ns);
	put_number(&profile, PROFILE_TIME, times.start_unix_ns);
	put_number(&profile, PROFILE_DURATION, times.duration_ns);
	FOR_EACH (stack, folded->stacks) {
		if (stack->count > 0)
			put_sample(&profile, &functions, stack, times.period_ns);
	}
	HASHED_FREE(functions);
	write_gzipped(&profile, stream);
}
