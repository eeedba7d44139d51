#include "report/flame.h"

#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "report/flame_layout.h"
#include "report/format.h"
#include "report/xml.h"

/* flame.js reads these from the picture. */
constexpr int WIDTH = 1200;
constexpr int MARGIN = 12;
constexpr int GRAPH_WIDTH = WIDTH - 2 * MARGIN;
constexpr int ROW_HEIGHT = 18;
constexpr double CHARACTER_WIDTH = 7.25;
constexpr int LABEL_PADDING = 4;

constexpr int HEADER_HEIGHT = 68;
constexpr int FOOTER_HEIGHT = 36;
constexpr double NARROWEST_PIXELS = 0.1;
/* A tooltip shows no more of a name. */
constexpr int NAME_LIMIT = 2048;

extern const char flame_script[];

struct picture {
	FILE *svg;
	const struct flame_style *style;
	double total, largest_change;
	size_t rows;
};

/* Profilers mark a frame's kind with a suffix: _[k] is the kernel, _[j] is JIT code. */
static char take_suffix(struct flame_box *box)
{
	const char *suffix = box->name_length > 4 ? box->name + box->name_length - 4 : "none";

	if (suffix[0] != '_' || suffix[1] != '[' || suffix[3] != ']' || !strchr("kjiw", suffix[2]))
		return '\0';
	box->name_length -= 4;
	return suffix[2];
}

static void print_colour(const struct picture *picture, const struct flame_box *box, char kind)
{
	uint64_t hash = XXH3_64bits(box->name, box->name_length);
	unsigned first = hash & 0xff, second = hash >> 8 & 0xff;
	unsigned red = 235 + second / 13, green = 115 + first * 2 / 5,
		 blue = 60 + first / 8 + second / 10;

	if (picture->style->differential) {
		double change = (box->width - box->baseline) / picture->largest_change;
		unsigned faded = (unsigned)(236 - 140 * sqrt(fabs(change)));

		red = change > 0 ? 250 : change < 0 ? faded : 236;
		blue = change < 0 ? 250 : faded;
		green = faded;
	} else if (box->depth == 0 || (box->name_length && box->name[0] == '[')) {
		red = 204, green = 208, blue = 214;
	} else if (kind == 'k') {
		red = 125 + first / 6, green = 180 + first / 8, blue = 228 + second / 10;
	} else if (kind) {
		red = 125 + first / 5, green = 200 + second / 10, blue = 125 + second / 8;
	}
	fprintf(picture->svg, "#%02x%02x%02x", red, green, blue);
}

/* Up to two decimals, and only where they say something. */
static struct phrase format_count(double count)
{
	struct phrase phrase;

	if (fabs(count) < 1 && count != 0)
		snprintf(phrase.text, sizeof(phrase.text), "%.3g", count);
	else
		snprintf(phrase.text, sizeof(phrase.text), "%.*f",
			 fabs(count - round(count)) < 0.005 ? 0 : 2, count);
	return phrase;
}

static void print_tooltip(const struct picture *picture, const struct flame_box *box)
{
	fputs("<title>", picture->svg);
	xml_print_text(picture->svg, box->name, MIN(box->name_length, NAME_LIMIT));
	fprintf(picture->svg, " (%s samples, %.2f%% of root, %.2f%% of parent",
		format_count(box->width).text, 100 * box->width / picture->total,
		100 * box->width / box->parent_width);
	if (picture->style->differential)
		fprintf(picture->svg, ", %s%s against the baseline",
			box->width < box->baseline ? "" : "+",
			format_count(box->width - box->baseline).text);
	fputs(")</title>", picture->svg);
}

/* Done here as well as in the script, for viewers that run none. */
static void print_label(FILE *svg, const struct flame_box *box, double width)
{
	size_t room = (size_t)(fmax(width - 2 * LABEL_PADDING, 0) / CHARACTER_WIDTH);
	size_t cut = 0, characters = 0;
	uint32_t character;

	for (size_t at = 0; at < box->name_length && characters <= room; characters++) {
		if (characters + 1 == room)
			cut = at;
		at += MAX(text_decode(box->name + at, box->name_length - at, &character), 1);
	}
	if (characters <= room) {
		xml_print_text(svg, box->name, box->name_length);
	} else if (room >= 3) {
		xml_print_text(svg, box->name, cut);
		fputs("…", svg);
	}
}

static void draw_box(const struct picture *picture, struct flame_box box)
{
	double x = MARGIN + GRAPH_WIDTH * box.start / picture->total;
	double width = GRAPH_WIDTH * box.width / picture->total;
	size_t y = HEADER_HEIGHT + (picture->rows - 1 - box.depth) * ROW_HEIGHT;
	char kind = take_suffix(&box);

	fprintf(picture->svg, "<g data-start=\"%.15g\" data-count=\"%.15g\">", box.start,
		box.width);
	print_tooltip(picture, &box);
	fprintf(picture->svg,
		"<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"", x, y,
		width, ROW_HEIGHT - 1);
	print_colour(picture, &box, kind);
	fprintf(picture->svg, "\"/><text x=\"%.2f\" y=\"%zu\">", x + LABEL_PADDING,
		y + ROW_HEIGHT - 5);
	print_label(picture->svg, &box, width);
	fputs("</text></g>\n", picture->svg);
}

static void draw_caption(FILE *svg, const char *id, size_t y, const char *text)
{
	fprintf(svg, "<text id=\"%s\" x=\"%d\" y=\"%zu\">", id, MARGIN, y);
	xml_print_text(svg, text, strlen(text));
	fputs("</text>\n", svg);
}

static void draw_surroundings(const struct picture *picture)
{
	const struct flame_style *style = picture->style;
	size_t height = HEADER_HEIGHT + picture->rows * ROW_HEIGHT + FOOTER_HEIGHT;
	const char *hint =
		picture->total == 0  ? "There are no samples to draw."
		: picture->rows == 1 ? "Every stack is too rare to be drawn."
		: style->differential
			? "Width is the share of samples. Red grew against the baseline; blue "
			  "shrank."
			: "Width is the share of samples. Each box was called by the one below it.";

	fprintf(picture->svg,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\">\n"
		"<style>\n"
		"text{font:13px system-ui,'DejaVu Sans',sans-serif;fill:#59626c}\n"
		"#title{font-size:19px;font-weight:600;fill:#1c2126}\n"
		"#search,#reset,#matched{text-anchor:end}\n"
		"#search,#reset{fill:#0b62c4;cursor:pointer}\n"
		"#matched{fill:#a21caf;font-weight:600}\n"
		"#frames{cursor:pointer}\n"
		"#frames text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c1712}\n"
		"#frames rect{stroke:#fff;stroke-width:.3}\n"
		"#frames g:hover rect{stroke:#1c2126;stroke-width:1}\n"
		".match rect{fill:#e879f9}.below{opacity:.55}.hidden{display:none}\n"
		"</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"search\" class=\"hidden\" x=\"%d\" y=\"28\">Search</text>\n"
		"<text id=\"reset\" class=\"hidden\" x=\"%d\" y=\"28\">Reset</text>\n"
		"<text id=\"matched\" x=\"%d\" y=\"49\"></text>\n",
		WIDTH, height, WIDTH, height, WIDTH - MARGIN, WIDTH - MARGIN - 70, WIDTH - MARGIN);
	draw_caption(picture->svg, "title", 28, style->title);
	draw_caption(picture->svg, "subtitle", 49, style->subtitle ? style->subtitle : "");
	draw_caption(picture->svg, "details", height - 13, hint);
}

void flame_draw(const struct folded *folded, const struct flame_style *style, FILE *svg)
{
	AUTO_FREE_ARRAY flame_boxes boxes = flame_layout(folded, NARROWEST_PIXELS / GRAPH_WIDTH);
	struct picture picture = { svg, style, folded_total(folded), .largest_change = 1e-9 };

	FOR_EACH (box, boxes) {
		picture.rows = MAX(picture.rows, box->depth + 1);
		picture.largest_change =
			fmax(picture.largest_change, fabs(box->width - box->baseline));
	}
	draw_surroundings(&picture);
	fprintf(svg, "<g id=\"frames\" data-character-width=\"%g\" data-padding=\"%d\">\n",
		CHARACTER_WIDTH, LABEL_PADDING);
	FOR_EACH (box, boxes)
		draw_box(&picture, *box);
	fputs("</g>\n", svg);
	if (boxes.count)
		fprintf(svg, "<script><![CDATA[\n%s]]></script>\n", flame_script);
	fputs("</svg>\n", svg);
}
