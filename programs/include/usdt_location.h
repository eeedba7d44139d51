/* Where a USDT argument is, packed into one parameter. The offset is a second one. */
#pragma once

enum {
	USDT_ARGUMENT_LIMIT = 12,
	/* A byte each. A register is its index in struct pt_regs plus 1, or 0 for none. */
	USDT_BASE_SHIFT = 0,
	USDT_INDEX_SHIFT = 8,
	/* Four bits each. */
	USDT_SCALE_SHIFT = 16,
	USDT_SIZE_SHIFT = 20,
	USDT_IN_MEMORY = 1 << 24,
	USDT_SIGNED = 1 << 25,
};
