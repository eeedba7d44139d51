/* Each target asserts what must hold of any input that its parser accepts. */
#pragma once

#include <assert.h>
#include <string.h>

#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline char *text_of(const uint8_t *data, size_t size)
{
	return must(strndup((const char *)data, size));
}

static inline FILE *open_sink(void)
{
	return must(fopen("/dev/null", "we"));
}
