/* The directory of captures. A capture is the files that share a name before their suffix. */
#pragma once

#include "base/strings.h"

enum part {
	PART_SVG,
	PART_FOLDED,
	PART_DIFF_SVG,
	PART_PPROF,
	PARTS,
};

struct capture_files {
	struct {
		char *data; /* NULL if the capture has no such part */
		size_t size;
		char *path; /* set once it is stored */
	} parts[PARTS];
	uint64_t unix_ns;
	bool is_first_in_series;
};

/* Creates the directory, and fails if it cannot be written to. */
[[nodiscard]] bool archive_prepare(const char *directory);
/* Stores all parts or none, under a name that no file has. */
[[nodiscard]] bool archive_store(const char *directory, struct capture_files *files);
/*
 * Removes captures until `keep` remain. Never the newest, and the first of a series only as a last
 * resort.
 */
void archive_trim(const char *directory, size_t keep, const struct capture_files *newest);
void capture_files_release(struct capture_files *files);
