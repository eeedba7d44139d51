/* Stacks with a count each, as in the text format "outer;inner 12". */
#pragma once

#include "base/strings.h"

constexpr uint64_t FOLDED_SIZE_LIMIT = UINT64_C(4) << 30;
constexpr int FOLDED_LINE_LIMIT = 1 << 20;
constexpr int FOLDED_DEPTH_LIMIT = 4096;

/* In memory, frames are parted by a byte that sorts below any in a name. */
constexpr char FRAME_SEPARATOR = '\x01';

struct folded_stack {
	const char *frames; /* outermost first; no NUL at the end */
	size_t length;      /* 0 for samples without a stack */
	double count, baseline;
};

typedef ARRAY_OF(struct folded_stack) folded_stacks;

/* All zeroes is empty. */
struct folded {
	folded_stacks stacks;
	strings storage;
};

/* Joins names that come innermost first. What the format cannot hold in a name is replaced. */
char *folded_join(const strings *frames);
/* Takes over what folded_join() gave. */
void folded_add(struct folded *folded, char *frames, double count, double baseline);

struct folded_input {
	int descriptor;
	const char *name;
	bool as_baseline; /* for a file with one count column */
	/* 1, or 2 for lines that end in a baseline and a count. Reading replaces 0 by the file's.
	 */
	unsigned column_count;
};

/* Adds the lines of a file. A bad line is named by its number. */
[[nodiscard]] bool folded_read(struct folded *folded, struct folded_input *input);

/* Sorts the stacks and merges equal ones, as all that follows needs. */
void folded_sort(struct folded *folded);
/* Makes the counts whole numbers, keeping their sum. */
void folded_round(struct folded *folded);
double folded_total(const struct folded *folded);
void folded_write(const struct folded *folded, FILE *stream);
void folded_release(struct folded *folded);

/* The length of the frame that starts `offset` bytes into the stack. */
size_t folded_frame_length(const struct folded_stack *stack, size_t offset);
