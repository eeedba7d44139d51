#pragma once

#include "compile/image.h"

/*
 * Sets the error for a load that failed with errno `cause`: the source line, the reason, the fix.
 */
void refusal_explain(const struct image *image, const struct image_function *function, int cause,
		     const char *log);
