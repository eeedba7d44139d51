#include "matrix.h"

#include "base/clock.h"

/* A wider matrix would wrap in a terminal, so it gives way to a mean for each distance. */
constexpr int TEXT_CPU_LIMIT = 16;

typedef uint64_t cell_reader(const struct matrix_cell *cell);

struct matrix_cell *matrix_ensure(struct matrix *matrix, int from, int to, enum distance distance)
{
	struct matrix_key key = { from, to };
	struct matrix_cell *cell = HASHED_ENSURE(matrix->cells, &key);

	cell->distance = distance;
	cpus_add(&matrix->cpus, from);
	cpus_add(&matrix->cpus, to);
	return cell;
}

const struct matrix_cell *matrix_find(const struct matrix *matrix, int from, int to)
{
	struct matrix_key key = { from, to };

	return HASHED_FIND(matrix->cells, &key);
}

void matrix_release(struct matrix *matrix)
{
	HASHED_FREE(matrix->cells);
}

static uint64_t cost_of(const struct matrix_cell *cell)
{
	return mean_of(cell->total_ns, cell->count);
}

static uint64_t refill_of(const struct matrix_cell *cell)
{
	return cell->refill_ns;
}

static void print_grid(const struct matrix *matrix, cell_reader *read, FILE *out)
{
	fputs("from\\to", out);
	FOR_EACH_CPU (to, &matrix->cpus)
		fprintf(out, " %7d", to);
	FOR_EACH_CPU (from, &matrix->cpus) {
		fprintf(out, "\n%7d", from);
		FOR_EACH_CPU (to, &matrix->cpus) {
			const struct matrix_cell *cell = matrix_find(matrix, from, to);

			if (cell && read(cell) != UNKNOWN)
				fprintf(out, " %7.1f", (double)read(cell) / MICROSECOND);
			else
				fprintf(out, " %7s", "-");
		}
	}
	fputc('\n', out);
}

static void print_by_distance(const struct matrix *matrix, cell_reader *read, FILE *out)
{
	uint64_t sums[DISTANCE_COUNT] = {}, pairs[DISTANCE_COUNT] = {};

	FOR_EACH_HASHED (cell, matrix->cells) {
		if (read(cell) != UNKNOWN) {
			sums[cell->distance] += read(cell);
			pairs[cell->distance]++;
		}
	}
	for (enum distance distance = 0; distance < DISTANCE_COUNT; distance++) {
		if (pairs[distance])
			fprintf(out, "%-10s %7.1f\n", distance_phrase(distance),
				(double)mean_of(sums[distance], pairs[distance]) / MICROSECOND);
	}
}

static void print(const struct matrix *matrix, cell_reader *read, FILE *out)
{
	(cpus_count(&matrix->cpus) > TEXT_CPU_LIMIT ? print_by_distance : print_grid)(matrix, read,
										      out);
}

void matrix_print_costs(const struct matrix *matrix, FILE *out)
{
	fputs("\nMean cost of a move, in us:\n", out);
	print(matrix, cost_of, out);
}

void matrix_print_refills(const struct matrix *matrix, struct report *report, uint64_t working_set)
{
	if (!report->as_json) {
		fprintf(report->out, "\nCache refill for %s after a move, in us:\n",
			format_size(working_set).text);
		print(matrix, refill_of, report->out);
		return;
	}
	FOR_EACH_HASHED (cell, matrix->cells) {
		report_begin_record(report, "refill", monotonic_ns());
		json_number(&report->json, "from", (uint64_t)cell->key.from);
		json_number(&report->json, "to", (uint64_t)cell->key.to);
		json_string(&report->json, "distance", distance_name(cell->distance));
		json_number(&report->json, "working_set_bytes", working_set);
		json_number(&report->json, "refill_ns", cell->refill_ns);
		json_end_record(&report->json);
	}
}
