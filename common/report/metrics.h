/* Prometheus's text format. Each name gets the prefix "hotprobe_". */
#pragma once

#include "report/histogram.h"

/* Names and values in turn. NULL in place of a list is no labels. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, nullptr })

void metrics_describe(FILE *stream, const char *name, const char *type, const char *help);
void metrics_count(FILE *stream, const char *name, const char *const *labels, uint64_t count);
void metrics_seconds(FILE *stream, const char *name, const char *const *labels, uint64_t ns);
void metrics_ratio(FILE *stream, const char *name, const char *const *labels, double ratio);
/* Fixed buckets from 256 ns to 34 s: 1, 2 or 4 to each doubling. */
void metrics_histogram(FILE *stream, const char *name, const char *const *labels,
		       const struct histogram *histogram, unsigned buckets_per_doubling);
