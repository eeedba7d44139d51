#include "report/json.h"

#include <string.h>

#include "base/text.h"

static void put(const struct json *json, const char *text)
{
	while (*text)
		putc_unlocked(*text++, json->stream);
}

void json_key(struct json *json, const char *key)
{
	if (json->needs_comma)
		put(json, ",");
	json->needs_comma = true;
	if (key) {
		put(json, "\"");
		fputs_unlocked(key, json->stream);
		put(json, "\":");
	}
}

static void begin(struct json *json, const char *key, const char *bracket)
{
	json_key(json, key);
	put(json, bracket);
	json->needs_comma = false;
}

static void end(struct json *json, const char *bracket)
{
	put(json, bracket);
	json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
	begin(json, key, "{");
}

void json_end_object(struct json *json)
{
	end(json, "}");
}

void json_begin_array(struct json *json, const char *key)
{
	begin(json, key, "[");
}

void json_end_array(struct json *json)
{
	end(json, "]");
}

void json_begin_record(struct json *json, const char *type)
{
	json->needs_comma = false;
	json_begin_object(json, nullptr);
	json_string(json, "type", type);
}

void json_end_record(struct json *json)
{
	end(json, "}\n");
}

void json_null(struct json *json, const char *key)
{
	json_key(json, key);
	put(json, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_key(json, key);
	put(json, value ? "true" : "false");
}

void json_number(struct json *json, const char *key, uint64_t value)
{
	json_key(json, key);
	if (value == UNKNOWN)
		put(json, "null");
	else
		print_number(json->stream, value, 0);
}

void json_decimal(struct json *json, const char *key, double value)
{
	json_key(json, key);
	fprintf(json->stream, "%.2f", value);
}

void json_chars(struct json *json, const char *key, const char *text, size_t size)
{
	const char *stop = text + strnlen(text, size);

	json_key(json, key);
	put(json, "\"");
	while (text < stop) {
		if (*text >= ' ' && *text <= '~') {
			if (*text == '"' || *text == '\\')
				put(json, "\\");
			putc_unlocked(*text++, json->stream);
			continue;
		}

		uint32_t character;
		size_t length = text_decode(text, (size_t)(stop - text), &character);
		if (length == 0 || text_is_control(character))
			fprintf(json->stream, "\\u%04x", length ? character : 0xfffd);
		else
			fwrite_unlocked(text, 1, length, json->stream);
		text += length ? length : 1;
	}
	put(json, "\"");
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		json_chars(json, key, text, strlen(text));
	else
		json_null(json, key);
}

void json_strings(struct json *json, const char *key, const strings *list)
{
	json_begin_array(json, key);
	FOR_EACH (string, *list)
		json_string(json, nullptr, *string);
	json_end_array(json);
}

void json_id(struct json *json, const char *key, uint32_t id)
{
	json_number(json, key, id & ID_HIDDEN ? UNKNOWN : id);
}
