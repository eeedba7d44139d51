/* A flame graph as one SVG file, with its own script for hover, zoom and search. */
#pragma once

#include "report/folded.h"

struct flame_style {
	const char *title;
	const char *subtitle; /* may be NULL */
	/* Colour by the change from the baseline, and not by name. */
	bool differential;
};

/* The stacks must be sorted. With none, the picture says so. */
void flame_draw(const struct folded *folded, const struct flame_style *style, FILE *svg);
