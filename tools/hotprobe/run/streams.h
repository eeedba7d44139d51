/* What a text sends as it runs: the records of its outputs, and its prints. */
#pragma once

#include "value.h"

struct streams;

/* Call before any function is loaded. Nothing is printed until the loop turns. */
[[nodiscard]] struct streams *streams_open(struct probe *probe, const struct btf *btf,
					   struct value_printer *printer);
void streams_free(struct streams *streams);

/* With `all`, nothing is held back to be put in order. */
void streams_drain(struct streams *streams, bool all);
