/* Decodes machine code as far as probes need it: lengths, control flow and computed addresses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum control_flow {
	FLOW_NEXT,
	FLOW_RETURN,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_TABLE_JUMP, /* an indirect jump that has the form of a switch statement */
};

enum probe_support {
	PROBE_SUPPORTED,
	/* Unsupported, but it changes no general register or memory, so the next one can serve. */
	PROBE_USE_NEXT,
	/* As PROBE_USE_NEXT, but only for a probe that reads no argument, since it may change one.
	 */
	PROBE_USE_NEXT_WITHOUT_ARGUMENTS,
	/* The kernel would ignore the probe, or would emulate the instruction wrongly. */
	PROBE_UNSUPPORTED,
};

struct machine_instruction {
	uint64_t address;
	/* Of a direct call or jump. For an indirect one, the address of its pointer, or 0. */
	uint64_t target;
	/* An address, or a constant that may be one, that it puts in a register; else 0. */
	uint64_t computed_address;
	/* The address of a pointer that it loads into a register; else 0. */
	uint64_t loaded_address;
	unsigned length;
	enum control_flow flow;
	bool is_conditional;
	enum probe_support probe_support;
};

/* What the instructions so far have left in each register. All zeroes is the initial state. */
struct decoder_state {
	struct register_state {
		uint64_t page_address, loaded_address;
		bool has_page, is_table_target;
	} registers[32];
};

struct architecture {
	/* `instruction` has its address, and zeroes otherwise. False for an invalid encoding. */
	bool (*decode)(const uint8_t *code, size_t size, struct decoder_state *state,
		       struct machine_instruction *instruction);
	/* At a function's entry, the CFA is this DWARF register plus this offset. */
	unsigned stack_register;
	int entry_frame_offset;
	/* The index in struct pt_regs of a register as the assembler names it, or -1. */
	int (*find_register)(const char *name);
};

extern const struct architecture x86_64_architecture, arm64_architecture;
