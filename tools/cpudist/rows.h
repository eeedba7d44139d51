/* The histograms of one report: one, or one for each task or reason. */
#pragma once

#include "base/hash.h"
#include "report/histogram.h"
#include "report/report.h"

#include "cpudist.h"

struct row {
	struct row_key {
		struct task_identity identity; /* all zeroes unless the report is split by task */
		uint64_t reason;
	} key;
	struct task_name name;
	struct histogram histogram;
	uint64_t unfinished, longest_unfinished_ns;
	UT_hash_handle hh;
};

/* What was measured, and how it is to be shown. */
struct view {
	enum measure measure;
	enum split split;
	bool by_reason, raw, extension, timestamp;
	uint64_t log2_unit_ns; /* 0 for decades */
};

const char *reason_name(enum reason reason);

void rows_free(struct row **rows);

/* The intervals were measured between the two times. */
void rows_print(struct report *report, const struct view *view, struct row **rows, uint64_t from_ns,
		uint64_t to_ns);
