/*
 * The kernel requires BTF for local storage maps and for callbacks, but reads only sizes from it.
 * The program's own BTF may have kinds of type that the kernel is too old for, so this stands in.
 */
#pragma once

#include <stdint.h>

enum minimal_btf_type {
	MINIMAL_BTF_INT = 1,
	MINIMAL_BTF_BYTE,
	MINIMAL_BTF_VALUE, /* an array of `value_size` bytes */
	MINIMAL_BTF_PROTOTYPE,
	MINIMAL_BTF_FUNCTION, /* static int subprogram(void) */
};

/* Returns a descriptor, or -1 with errno set. */
[[nodiscard]] int minimal_btf_load(uint32_t value_size);
