/* Values as people read them. Each result is a short string held by value. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/strings.h"
#include "include/shared.h"

/* A duration or a count that could not be measured: "-" in text, null in JSON. */
constexpr uint64_t UNKNOWN = UINT64_MAX;

struct phrase {
	char text[32];
};

/* Three significant digits and a unit: "850 ns", "1.25 ms", "12.0 s". */
struct phrase format_duration(uint64_t ns);
/* "512 B", "1.5 MiB". */
struct phrase format_size(uint64_t bytes);
/* "-" for a task that the caller's namespace cannot see. */
struct phrase format_id(uint32_t id);
/* A task's name, which need not end in a NUL, made safe for a terminal. */
struct phrase format_comm(const char comm[COMM_SIZE]);
/* The local time of day: "14:03:59". */
struct phrase format_time_of_day(uint64_t unix_ns);

/* As "%*llu", several times faster, for the lines that are printed for each event. */
void print_number(FILE *stream, uint64_t number, int width);
/* `width` columns: a run of the mark in proportion to value / largest, then spaces. */
void print_bar(FILE *stream, uint64_t value, uint64_t largest, int width, char mark);
/* Any bytes, made safe for a terminal. */
void print_printable(FILE *stream, const char *text, size_t size);
/* A stack's names, indented, one a line. */
void print_frames(FILE *stream, const strings *frames);
