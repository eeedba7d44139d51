/* The ways in which control leaves a function, from its machine code. */
#pragma once

#include "binary/binary.h"

/* With neither `target` nor `relocation`, it is through a pointer that can vary. */
struct tail_call {
	struct machine_instruction jump;
	uint64_t target;
	const struct relocation *relocation; /* of the GOT entry that it jumps through, or NULL */
};

struct function_flow {
	address_list returns;
	ARRAY_OF(struct tail_call) tail_calls;
	machine_code local_jumps; /* the direct jumps that stay in the function */
	bool has_call;
	/* Every local jump leads to a decoded instruction, so no data was taken for code. */
	bool has_valid_boundaries;
	/* All its code was decoded, every exit is listed, and the kernel can probe `returns`. */
	bool is_complete;
};

/* Covers the fragments that the function jumps to. */
struct function_flow function_flow_analyze(struct binary *binary, const struct code_range *range);
void function_flow_release(struct function_flow *flow);

#define AUTO_FLOW [[gnu::cleanup(function_flow_release)]]
