#include "testing.h"

#include "compile/image.h"
#include "probe/prune.h"

#define PROGRAM_LENGTH 48
#define REGISTERS 8

static uint64_t calculate(int operation, uint64_t left, uint64_t right)
{
	const uint64_t results[] = {
		[BPF_MOV] = right,
		[BPF_ADD] = left + right,
		[BPF_SUB] = left - right,
		[BPF_AND] = left & right,
		[BPF_OR] = left | right,
		[BPF_XOR] = left ^ right,
		[BPF_LSH] = left << (right & 63),
		[BPF_RSH] = left >> (right & 63),
	};

	return results[operation];
}

static bool is_taken(int operation, uint64_t left, uint64_t right)
{
	return operation == BPF_JA || (operation == BPF_JEQ && left == right) ||
	       (operation == BPF_JNE && left != right) || (operation == BPF_JGT && left > right) ||
	       (operation == BPF_JSGT && (int64_t)left > (int64_t)right) ||
	       (operation == BPF_JGE && left >= right);
}

/*
 * What a program does: a digest of its stores, calls and result. Loads and calls give `seed`'s
 * numbers.
 */
static uint64_t interpret(const struct bpf_insn *code, size_t count, uint64_t seed)
{
	uint64_t registers[MAX_BPF_REG], digest = 0;

	for (size_t i = 0; i < MAX_BPF_REG; i++)
		registers[i] = random_below(&seed, 3);
	for (size_t at = 0, effects = 0; effects < 200; at++) {
		assert_true(at < count);

		const struct bpf_insn *now = &code[at];
		uint64_t *to = &registers[now->dst_reg];
		uint64_t operand =
			BPF_SRC(now->code) == BPF_X ? registers[now->src_reg] : (uint64_t)now->imm;
		int operation = BPF_OP(now->code);

		if (instruction_is_wide_load(now)) {
			*to = (uint32_t)now->imm | (uint64_t)code[++at].imm << 32;
		} else if (BPF_CLASS(now->code) == BPF_LDX) {
			*to = random_below(&seed, 3);
		} else if (BPF_CLASS(now->code) == BPF_STX) {
			digest = digest * 31 + registers[now->src_reg];
			effects++;
		} else if (BPF_CLASS(now->code) != BPF_JMP) {
			*to = calculate(operation, *to, operand);
			*to &= BPF_CLASS(now->code) == BPF_ALU ? UINT32_MAX : UINT64_MAX;
		} else if (operation == BPF_EXIT) {
			return digest * 31 + registers[0];
		} else if (operation == BPF_CALL) {
			for (size_t i = 0; i <= BPF_REG_5; i++) {
				digest = digest * 31 + (i ? registers[i] : 0);
				registers[i] = random_below(&seed, 3);
			}
		} else if (is_taken(operation, *to, operand)) {
			at = (size_t)((ptrdiff_t)at + now->off);
		}
	}
	return digest;
}

static struct bpf_insn random_instruction(uint64_t *seed)
{
	static const uint8_t codes[] = {
		BPF_ALU64 | BPF_MOV, BPF_ALU64 | BPF_MOV, BPF_ALU64 | BPF_MOV, BPF_ALU64 | BPF_ADD,
		BPF_ALU64 | BPF_SUB, BPF_ALU64 | BPF_AND, BPF_ALU64 | BPF_OR,  BPF_ALU64 | BPF_XOR,
		BPF_ALU64 | BPF_LSH, BPF_ALU64 | BPF_RSH, BPF_ALU | BPF_MOV,   BPF_JMP | BPF_JEQ,
		BPF_JMP | BPF_JNE,   BPF_JMP | BPF_JGT,   BPF_JMP | BPF_JSGT,  BPF_JMP | BPF_JGE,
	};
	static const uint8_t plain_codes[] = { BPF_LDX | BPF_MEM | BPF_DW,
					       BPF_STX | BPF_MEM | BPF_DW, BPF_JMP | BPF_CALL,
					       BPF_JMP | BPF_JA, WIDE_LOAD };
	bool is_plain = random_below(seed, 3) == 0;
	struct bpf_insn instruction = {
		is_plain ? plain_codes[random_below(seed, countof(plain_codes))]
			 : codes[random_below(seed, countof(codes))] |
				   (random_below(seed, 3) ? BPF_K : BPF_X),
		random_below(seed, REGISTERS) & 7,
		random_below(seed, REGISTERS) & 7,
		.imm = (int32_t)random_below(seed, 4) - 1,
	};

	if (instruction.code == (BPF_JMP | BPF_CALL) || instruction_is_wide_load(&instruction))
		instruction.src_reg = 0;
	return instruction;
}

/* A jump goes back only to the first instruction, a store, so that every loop has an effect. */
static void random_program(struct bpf_insn *code, uint64_t *seed)
{
	memset(code, 0, PROGRAM_LENGTH * sizeof(*code));
	code[0].code = BPF_STX | BPF_MEM | BPF_DW;
	for (size_t at = 1; at < PROGRAM_LENGTH - 2; at += instruction_length(&code[at]))
		code[at] = random_instruction(seed);
	if (!instruction_is_wide_load(&code[PROGRAM_LENGTH - 3]))
		code[PROGRAM_LENGTH - 2] = code[0];
	code[PROGRAM_LENGTH - 1].code = BPF_JMP | BPF_EXIT;

	for (int at = 0; at < PROGRAM_LENGTH - 1; at++) {
		int ahead = at + 1 + (int)random_below(seed, 6);
		int target = random_below(seed, 12) ? MIN(ahead, PROGRAM_LENGTH - 1) : 0;

		if (BPF_CLASS(code[at].code) == BPF_JMP && BPF_OP(code[at].code) != BPF_CALL)
			code[at].off = (int16_t)(target + !code[target].code - at - 1);
	}
}

TEST(a_pruned_program_does_what_it_did)
{
	struct bpf_insn code[PROGRAM_LENGTH], pruned[PROGRAM_LENGTH];
	size_t removed = 0;
	uint64_t seed = 4;

	for (int round = 0; round < 20000; round++) {
		random_program(code, &seed);
		memcpy(pruned, code, sizeof(code));

		size_t count = prune(pruned, PROGRAM_LENGTH);
		removed += PROGRAM_LENGTH - count;
		for (uint64_t input = 0; input < 6; input++)
			assert_true(interpret(code, PROGRAM_LENGTH, input) ==
				    interpret(pruned, count, input));
	}
	assert_true(removed > 100000);
}

TEST(a_map_is_no_constant_and_unknown_code_stays)
{
	struct bpf_insn code[] = {
		{ WIDE_LOAD, BPF_REG_1 },
		{},
		{ BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_1, .off = 1 },
		{ BPF_JMP | BPF_CALL },
		{ BPF_JMP | BPF_EXIT },
	};

	code[0].src_reg = BPF_PSEUDO_MAP_FD;
	assert_int_equal(prune(code, 5), 5);
	code[0].src_reg = 0;
	code[3].src_reg = BPF_PSEUDO_CALL;
	assert_int_equal(prune(code, 5), 5);
	code[3].src_reg = 0;
	assert_int_equal(prune(code, 5), 1);
}

RUN_TESTS(CASE(a_pruned_program_does_what_it_did),
	  CASE(a_map_is_no_constant_and_unknown_code_stays))
