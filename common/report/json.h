/* Writes JSON Lines as they come. `key` is a literal, or NULL inside an array. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/format.h"

struct json {
	FILE *stream;
	bool needs_comma;
};

void json_begin_record(struct json *json, const char *type);
void json_end_record(struct json *json);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* Starts a member or an element whose value the caller writes to the stream. */
void json_key(struct json *json, const char *key);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_number(struct json *json, const char *key, uint64_t value);
void json_decimal(struct json *json, const char *key, double value);
/* NULL is null. Bytes that are not UTF-8 become U+FFFD, and no control is left unescaped. */
void json_string(struct json *json, const char *key, const char *text);
/* For a char array, which need not end in a NUL. */
void json_chars(struct json *json, const char *key, const char *text, size_t size);
void json_strings(struct json *json, const char *key, const strings *list);
/* null for a task that the caller's namespace cannot see. */
void json_id(struct json *json, const char *key, uint32_t id);
