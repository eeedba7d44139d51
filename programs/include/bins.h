/* Bins for durations: 16 to each power of two, so the middle of one is within 3.2% of all of it. */
#pragma once

#include <linux/types.h>

#define BIN_PRECISION_BITS 4
/* 2^44 ns is nearly five hours. Anything longer is in the last bin. */
#define BIN_RANGE_BITS 44
#define BIN_COUNT ((BIN_RANGE_BITS - BIN_PRECISION_BITS + 1) << BIN_PRECISION_BITS)

/* BPF has no instruction for this. 0 gives 0. */
static inline __u32 floor_log2(__u64 value)
{
	__u32 result = 0;

	for (__u32 bits = 32; bits >= 4; bits >>= 1) {
		/* Without a branch, which would multiply the paths that the verifier walks. */
		__u32 shift = (__u32)(-(value >> bits) >> 63) * bits;

		value >>= shift;
		result += shift;
	}
	/* Two bits for each value below 16. */
	return result + (__u32)(0xffffaa50 >> 2 * value & 3);
}

static inline __u32 bin_of(__u64 ns)
{
	if (ns >> BIN_RANGE_BITS)
		return BIN_COUNT - 1;

	__u32 shift = floor_log2(ns >> BIN_PRECISION_BITS);
	return (shift << BIN_PRECISION_BITS) + (__u32)(ns >> shift);
}
