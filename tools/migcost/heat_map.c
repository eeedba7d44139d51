#include <inttypes.h>
#include <math.h>

#include "matrix.h"

constexpr int LEFT = 70;
constexpr int TOP = 100;
constexpr int LEGEND_WIDTH = 130;
constexpr int LEGEND_STEPS = 32;
constexpr int LARGEST_CELL = 72;
constexpr int GRID_WIDTH = 900;
/* The room that an axis label, and a cell's own figure, need. */
constexpr int LABEL_SPACING = 26;
constexpr int FIGURE_SPACING = 50;

struct picture {
	FILE *svg;
	int cell, side;
	double least_ns, most_ns;
};

static void print_colour(FILE *svg, double heat)
{
	static const double stops[][3] = {
		{ 255, 247, 205 }, { 254, 196, 79 }, { 236, 112, 20 },
		{ 177, 24, 38 },   { 84, 8, 48 },
	};
	size_t steps = countof(stops) - 1;
	double position = heat * (double)steps;
	size_t below = MIN((size_t)position, steps - 1);
	double part = position - (double)below;

	fputc('#', svg);
	for (size_t channel = 0; channel < 3; channel++)
		fprintf(svg, "%02x",
			(unsigned)(stops[below][channel] * (1 - part) +
				   stops[below + 1][channel] * part));
}

/* The scale is logarithmic, so that one slow pair does not wash out the rest. */
static double heat_of(const struct picture *picture, uint64_t ns)
{
	return log(fmax((double)ns, 1) / picture->least_ns) /
	       log(picture->most_ns / picture->least_ns);
}

static struct picture plan(const struct matrix *matrix, FILE *svg)
{
	int cpus = MAX(cpus_count(&matrix->cpus), 1);
	struct picture picture = { .svg = svg, .least_ns = INFINITY, .most_ns = 1 };

	picture.cell = MIN(MAX(GRID_WIDTH / cpus, 2), LARGEST_CELL);
	picture.side = picture.cell * cpus;
	FOR_EACH_HASHED (cell, matrix->cells) {
		if (cell->count) {
			double mean = fmax((double)mean_of(cell->total_ns, cell->count), 1);

			picture.least_ns = fmin(picture.least_ns, mean);
			picture.most_ns = fmax(picture.most_ns, mean);
		}
	}
	/* Noise between pairs that cost the same must not span the whole scale. */
	picture.least_ns = fmin(picture.least_ns, picture.most_ns);
	picture.most_ns = fmax(picture.most_ns, 2 * picture.least_ns);
	return picture;
}

static void draw_cell(const struct picture *picture, const struct matrix_cell *cell, int x, int y)
{
	uint64_t mean = mean_of(cell->total_ns, cell->count);
	double heat = heat_of(picture, mean);
	int size = picture->cell - (picture->cell > 8);

	fprintf(picture->svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"", x, y,
		size, size);
	print_colour(picture->svg, heat);
	fprintf(picture->svg,
		"\"><title>%d to %d, %s: %s, the mean of %" PRIu64 "</title></rect>\n",
		cell->key.from, cell->key.to, distance_phrase(cell->distance),
		format_duration(mean).text, cell->count);
	if (picture->cell >= FIGURE_SPACING)
		fprintf(picture->svg,
			"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\" fill=\"%s\" "
			"pointer-events=\"none\">%s</text>\n",
			x + size / 2, y + size / 2 + 4, heat > 0.55 ? "#fff" : "#222",
			format_duration(mean).text);
}

static void draw_grid(const struct picture *picture, const struct matrix *matrix)
{
	int label_every = 1, row = 0;

	while (label_every * picture->cell < LABEL_SPACING)
		label_every *= 2;
	fprintf(picture->svg,
		"<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#eef0f2\"/>\n", LEFT,
		TOP, picture->side, picture->side);
	FOR_EACH_CPU (from, &matrix->cpus) {
		int middle = row * picture->cell + picture->cell / 2, x = LEFT;

		if (row % label_every == 0)
			fprintf(picture->svg,
				"<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%d</text>"
				"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%d</text>\n",
				LEFT - 6, TOP + middle + 4, from, LEFT + middle, TOP - 6, from);
		FOR_EACH_CPU (to, &matrix->cpus) {
			const struct matrix_cell *cell = matrix_find(matrix, from, to);

			if (cell && cell->count)
				draw_cell(picture, cell, x, TOP + row * picture->cell);
			x += picture->cell;
		}
		row++;
	}
}

static void draw_legend(const struct picture *picture)
{
	int x = LEFT + picture->side + 24, step = MAX(MIN(picture->side, 320) / LEGEND_STEPS, 4);

	for (int i = 0; i < LEGEND_STEPS; i++) {
		fprintf(picture->svg, "<rect x=\"%d\" y=\"%d\" width=\"16\" height=\"%d\" fill=\"",
			x, TOP + i * step, step);
		print_colour(picture->svg, 1 - (double)i / (LEGEND_STEPS - 1));
		fputs("\"/>\n", picture->svg);
	}
	for (int half = 0; half <= 2; half++) {
		double ns =
			picture->most_ns * pow(picture->least_ns / picture->most_ns, half / 2.0);

		fprintf(picture->svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", x + 22,
			TOP + 9 + half * (step * LEGEND_STEPS - 10) / 2,
			format_duration((uint64_t)ns).text);
	}
}

void matrix_draw(const struct matrix *matrix, FILE *svg)
{
	struct picture picture = plan(matrix, svg);

	fprintf(svg,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"16\" y=\"28\" font-size=\"17\" font-weight=\"bold\">"
		"Mean cost of a migration</text>\n"
		"<text x=\"16\" y=\"47\" fill=\"#666\">%s</text>\n"
		"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\" fill=\"#666\">to CPU</text>\n"
		"<text transform=\"translate(26 %d) rotate(-90)\" text-anchor=\"middle\" "
		"fill=\"#666\">from CPU</text>\n",
		MAX(LEFT + picture.side + LEGEND_WIDTH, 440), TOP + MAX(picture.side, 128) + 20,
		matrix->cells ? "From ready to running on the new CPU. Grey: no migration seen."
			      : "No migration was seen.",
		LEFT + picture.side / 2, TOP - 26, TOP + picture.side / 2);
	draw_grid(&picture, matrix);
	if (matrix->cells)
		draw_legend(&picture);
	fputs("</svg>\n", svg);
}
