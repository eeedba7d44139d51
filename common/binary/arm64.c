#include <string.h>

#include "base/parse.h"
#include "binary/decoder.h"

constexpr int STACK_REGISTER = 31;
constexpr uint64_t PAGE_OFFSET_MASK = 0xfff;

static uint32_t get_field(uint32_t word, int shift, int width)
{
	return word >> shift & ((1U << width) - 1);
}

static uint64_t get_signed_field(uint32_t word, int shift, int width)
{
	return (uint64_t)(int64_t)((int32_t)(word << (32 - shift - width)) >> (32 - width));
}

static void decode_flow(uint32_t word, const struct register_state *source,
			struct machine_instruction *instruction)
{
	uint64_t address = instruction->address;

	if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		instruction->target = address + 4 * get_signed_field(word, 0, 26);
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* B.cond, CBZ */
		instruction->flow = FLOW_JUMP;
		instruction->is_conditional = true;
		instruction->target = address + 4 * get_signed_field(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* TBZ */
		instruction->flow = FLOW_JUMP;
		instruction->is_conditional = true;
		instruction->target = address + 4 * get_signed_field(word, 5, 14);
	} else if ((word & 0xfe9f0000) == 0xd61f0000) { /* BR, BLR, RET */
		uint32_t operation = get_field(word, 21, 2);

		instruction->flow = operation == 2            ? FLOW_RETURN
				    : operation == 1          ? FLOW_INDIRECT_CALL
				    : source->is_table_target ? FLOW_TABLE_JUMP
							      : FLOW_INDIRECT_JUMP;
		instruction->target = source->loaded_address;
		/* The kernel does not simulate the forms that authenticate the pointer. */
		if (get_field(word, 11, 1))
			instruction->probe_support = PROBE_UNSUPPORTED;
	}
}

static void decode_data(uint32_t word, struct decoder_state *state,
			struct machine_instruction *instruction)
{
	struct register_state base = state->registers[get_field(word, 5, 5)];
	uint64_t offset = get_signed_field(word, 5, 19) << 2 | get_field(word, 29, 2);
	struct register_state result = {};

	if ((word & 0x9f000000) == 0x90000000) /* ADRP */
		result = (struct register_state){ (instruction->address & ~PAGE_OFFSET_MASK) +
							  (offset << 12),
						  .has_page = true };
	else if ((word & 0x9f000000) == 0x10000000) /* ADR */
		instruction->computed_address = instruction->address + offset;
	else if (word >> 22 == 0x244) /* ADD with an immediate */
		instruction->computed_address =
			base.has_page ? base.page_address + get_field(word, 10, 12) : 0;
	else if (word >> 22 == 0x3e5) /* LDR with an unsigned offset */
		instruction->loaded_address =
			base.has_page ? base.page_address + 8 * get_field(word, 10, 12) : 0;
	else if (word >> 24 == 0x8b) /* ADD of registers */
		result.is_table_target = true;
	else if (word >> 24 != 0xaa && word >> 21 != 0x7c3) /* MOV, LDR with an index */
		return;
	result.loaded_address = instruction->loaded_address;
	state->registers[get_field(word, 0, 5)] = result;
}

[[nodiscard]] static bool decode(const uint8_t *code, size_t size, struct decoder_state *state,
				 struct machine_instruction *instruction)
{
	uint32_t word;

	if (size < sizeof(word) || instruction->address % sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	instruction->length = sizeof(word);
	decode_flow(word, &state->registers[get_field(word, 5, 5)], instruction);
	decode_data(word, state, instruction);
	/* A breakpoint would clear the monitor between an exclusive load and its store. */
	if ((word & 0x3f800000) == 0x08000000)
		instruction->probe_support = PROBE_UNSUPPORTED;
	/* A register that held a pointer at a branch may hold another one at the next. */
	for (int i = 0; instruction->flow != FLOW_NEXT && i <= STACK_REGISTER; i++)
		state->registers[i] =
			(struct register_state){ state->registers[i].page_address,
						 .has_page = state->registers[i].has_page };
	return true;
}

static int find_register(const char *name)
{
	uint64_t number;

	if (strcmp(name, "sp") == 0)
		return STACK_REGISTER;
	return (*name == 'x' || *name == 'w') &&
			       parse_integer(name + 1, 0, STACK_REGISTER - 1, &number)
		       ? (int)number
		       : -1;
}

const struct architecture arm64_architecture = {
	.decode = decode,
	.stack_register = STACK_REGISTER,
	.entry_frame_offset = 0,
	.find_register = find_register,
};
