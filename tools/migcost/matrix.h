/* The mean cost of each pair over the whole run and all kinds, as a table or a heat map. */
#pragma once

#include "report/report.h"
#include "system/cpus.h"

#include "costs.h"

struct matrix_cell {
	struct matrix_key {
		int from, to;
	} key;
	enum distance distance;
	uint64_t count, total_ns;
	uint64_t refill_ns; /* from --working-set */
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct matrix {
	struct matrix_cell *cells;
	struct cpus cpus; /* all that a cell names */
};

struct matrix_cell *matrix_ensure(struct matrix *matrix, int from, int to, enum distance distance);
const struct matrix_cell *matrix_find(const struct matrix *matrix, int from, int to);
void matrix_release(struct matrix *matrix);

void matrix_print_costs(const struct matrix *matrix, FILE *out);
void matrix_print_refills(const struct matrix *matrix, struct report *report, uint64_t working_set);
void matrix_draw(const struct matrix *matrix, FILE *svg);
