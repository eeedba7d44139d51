/*
 * What `hotprobe run` puts before a program that reads USDT arguments. The parameters are constants
 * when the function is loaded, so only the reads that its site needs remain.
 */
#include "include/usdt_location.h"

static int hotprobe_read_register(void *ctx, u64 number, u64 *value)
{
	*value = 0;
	return number ? bpf_probe_read_kernel(value, sizeof(*value), (u64 *)ctx + number - 1) : 0;
}

/* `*value` is sign-extended if the argument is signed, and 0 after a failure. */
static int hotprobe_read_usdt_argument(void *ctx, u64 location, u64 offset, u64 *value)
{
	u64 size = location >> USDT_SIZE_SHIFT & 15, unused_bits = (64 - 8 * size) & 63, base,
	    index;
	int result = hotprobe_read_register(ctx, location >> USDT_BASE_SHIFT & 255, &base) |
		     hotprobe_read_register(ctx, location >> USDT_INDEX_SHIFT & 255, &index);
	u64 operand = base + (index << (location >> USDT_SCALE_SHIFT & 15)) + offset, loaded = 0;

	if (location & USDT_IN_MEMORY) {
		result |= bpf_probe_read_user(&loaded, size, (void *)operand);
		operand = loaded;
	}
	operand <<= unused_bits;
	*value = location & USDT_SIGNED ? (u64)((s64)operand >> unused_bits)
					: operand >> unused_bits;
	return result;
}

#define HOTPROBE_READ_USDT(number, ctx, value)                                                 \
	({                                                                                     \
		_Static_assert((number) >= 1 && (number) <= USDT_ARGUMENT_LIMIT,               \
			       "USDT arguments are numbered from 1 to 12");                    \
		hotprobe_read_usdt_argument(ctx, HOTPROBE_USDT_PARAMETER(2 * (number) - 2),    \
					    HOTPROBE_USDT_PARAMETER(2 * (number) - 1), value); \
	})

/* The destination may have any size. Both architectures are little-endian. */
#define bpf_usdt_readarg(number, ctx, destination)                                         \
	({                                                                                 \
		u64 hotprobe_value;                                                        \
		int hotprobe_result = HOTPROBE_READ_USDT(number, ctx, &hotprobe_value);    \
		__builtin_memcpy(destination, &hotprobe_value,                             \
				 sizeof(*(destination)) < 8 ? sizeof(*(destination)) : 8); \
		hotprobe_result;                                                           \
	})

static int hotprobe_read_user(void *destination, u32 size, u64 address)
{
	return bpf_probe_read_user(destination, size, (void *)address);
}

#define bpf_usdt_readarg_p(number, ctx, destination, size)               \
	({                                                               \
		u64 hotprobe_address;                                    \
		HOTPROBE_READ_USDT(number, ctx, &hotprobe_address);      \
		hotprobe_read_user(destination, size, hotprobe_address); \
	})
