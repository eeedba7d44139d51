#include "probe/prune.h"

#include <string.h>

#include "compile/image.h"

constexpr unsigned CALLER_SAVED_REGISTERS = 0x3fU;
constexpr unsigned ALL_REGISTERS = 0x7ffU;

/* The registers that hold the same constant on every path to an instruction. */
struct facts {
	uint16_t known;
	uint64_t values[MAX_BPF_REG];
};

enum outcome {
	NEVER,
	ALWAYS,
	EITHER
};

/* What is learnt of an instruction. */
struct note {
	struct facts *facts; /* only where a jump has led, since they are large */
	uint32_t place;      /* where it moves to; if it is removed, where the next one does */
	uint16_t needed;     /* the registers that may be read from here on */
	enum outcome jumps;
	bool is_target, is_pending, stays;
};

struct analysis {
	const struct bpf_insn *code;
	size_t count;
	struct note *notes;
	size_t first_pending; /* none is before it */
};

static bool is_jump(const struct bpf_insn *instruction)
{
	int class = BPF_CLASS(instruction->code), operation = BPF_OP(instruction->code);

	return (class == BPF_JMP || class == BPF_JMP32) && operation != BPF_CALL &&
	       operation != BPF_EXIT;
}

static size_t jump_target(const struct bpf_insn *code, size_t index)
{
	return (size_t)((ptrdiff_t)index + 1 + code[index].off);
}

/* Calls of BPF functions and long jumps have offsets in `imm`, which are not adjusted here. */
static bool is_understood(const struct bpf_insn *code, size_t count)
{
	for (size_t i = 0; i < count; i += instruction_length(&code[i])) {
		const struct bpf_insn *at = &code[i];

		if (at->dst_reg >= MAX_BPF_REG || at->src_reg >= MAX_BPF_REG ||
		    (at->code == (BPF_JMP | BPF_CALL) && at->src_reg) ||
		    at->code == (BPF_JMP32 | BPF_JA) ||
		    (instruction_is_wide_load(at) &&
		     (at->src_reg > BPF_PSEUDO_MAP_VALUE || i + 1 == count || at[1].code)) ||
		    (is_jump(at) &&
		     (jump_target(code, i) >= count || !code[jump_target(code, i)].code)))
			return false;
	}
	return count > 0;
}

[[nodiscard]] static bool read_operands(const struct facts *facts,
					const struct bpf_insn *instruction, uint64_t *left,
					uint64_t *right)
{
	bool from_register = BPF_SRC(instruction->code) == BPF_X;
	bool is_move = instruction->code == (BPF_ALU64 | BPF_MOV | BPF_SRC(instruction->code));

	*left = facts->values[instruction->dst_reg];
	*right = from_register ? facts->values[instruction->src_reg] : (uint64_t)instruction->imm;
	return (is_move || (facts->known >> instruction->dst_reg & 1)) &&
	       (!from_register || (facts->known >> instruction->src_reg & 1));
}

[[nodiscard]] static bool compute(const struct facts *facts, const struct bpf_insn *instruction,
				  uint64_t *result)
{
	uint64_t left, right;

	/* An offset makes it a sign-extending move. */
	if (BPF_CLASS(instruction->code) != BPF_ALU64 || instruction->off ||
	    !read_operands(facts, instruction, &left, &right))
		return false;
	switch (BPF_OP(instruction->code)) {
	case BPF_MOV:
		*result = right;
		return true;
	case BPF_ADD:
		*result = left + right;
		return true;
	case BPF_AND:
		*result = left & right;
		return true;
	case BPF_OR:
		*result = left | right;
		return true;
	case BPF_XOR:
		*result = left ^ right;
		return true;
	case BPF_LSH:
		*result = left << (right & 63);
		return true;
	case BPF_RSH:
		*result = left >> (right & 63);
		return true;
	default:
		return false;
	}
}

static enum outcome decide(const struct facts *facts, const struct bpf_insn *jump)
{
	uint64_t left, right;

	if (jump->code == (BPF_JMP | BPF_JA))
		return ALWAYS;
	if (BPF_CLASS(jump->code) != BPF_JMP || !read_operands(facts, jump, &left, &right))
		return EITHER;
	switch (BPF_OP(jump->code)) {
	case BPF_JEQ:
		return left == right ? ALWAYS : NEVER;
	case BPF_JNE:
		return left != right ? ALWAYS : NEVER;
	case BPF_JGT:
		return left > right ? ALWAYS : NEVER;
	case BPF_JSGT:
		return (int64_t)left > (int64_t)right ? ALWAYS : NEVER;
	default:
		return EITHER;
	}
}

static unsigned registers_written(const struct bpf_insn *instruction)
{
	int class = BPF_CLASS(instruction->code);

	if (class == BPF_ALU64 || class == BPF_ALU || class == BPF_LDX ||
	    instruction_is_wide_load(instruction))
		return 1U << instruction->dst_reg;
	return class == BPF_LD || instruction->code == (BPF_JMP | BPF_CALL) ? CALLER_SAVED_REGISTERS
									    : 0;
}

static bool is_atomic(const struct bpf_insn *instruction)
{
	return BPF_CLASS(instruction->code) == BPF_STX && BPF_MODE(instruction->code) != BPF_MEM;
}

static void apply(struct facts *facts, const struct bpf_insn *instruction)
{
	unsigned destination = 1U << instruction->dst_reg, lost = registers_written(instruction);
	uint64_t *value = &facts->values[instruction->dst_reg];

	if (instruction_is_wide_load(instruction) && !instruction->src_reg)
		*value = (uint32_t)instruction[0].imm | (uint64_t)instruction[1].imm << 32;
	else if (!compute(facts, instruction, value))
		destination = 0;
	/* An atomic operation can return a value in its source or in R0. */
	if (is_atomic(instruction))
		lost = 1U << instruction->src_reg | 1U << instruction->dst_reg | 1U << BPF_REG_0;
	facts->known = (uint16_t)((facts->known & ~lost) | destination);
}

static void flow_to(struct analysis *analysis, size_t index, const struct facts *facts)
{
	struct facts *before = analysis->notes[index].facts;

	if (before) {
		uint16_t known = before->known & facts->known;

		for (unsigned i = 0; i < MAX_BPF_REG; i++) {
			if (before->values[i] != facts->values[i])
				known = (uint16_t)(known & ~(1U << i));
		}
		if (known == before->known)
			return;
		before->known = known;
	} else {
		*(analysis->notes[index].facts = NEW(struct facts)) = *facts;
	}
	analysis->notes[index].is_pending = true;
	analysis->first_pending = MIN(analysis->first_pending, index);
}

/* Follows the code as far as the next place where paths meet. */
static void follow(struct analysis *analysis, size_t index)
{
	struct facts facts = *analysis->notes[index].facts;

	do {
		const struct bpf_insn *instruction = &analysis->code[index];
		struct note *note = &analysis->notes[index];

		apply(&facts, instruction);
		note->stays = true;
		note->jumps = is_jump(instruction) ? decide(&facts, instruction) : NEVER;
		if (note->jumps != NEVER)
			flow_to(analysis, jump_target(analysis->code, index), &facts);
		index += instruction_length(instruction);
		if (note->jumps == ALWAYS || instruction->code == (BPF_JMP | BPF_EXIT) ||
		    index >= analysis->count)
			return;
	} while (!analysis->notes[index].is_target);
	flow_to(analysis, index, &facts);
}

/* Keeps what can be reached. A jump that is decided becomes a plain one, or goes. */
static void keep_reachable(struct bpf_insn *code, size_t count, struct note *notes)
{
	struct analysis analysis = { code, count, notes };

	for (size_t i = 0; i < count; i++) {
		if (is_jump(&code[i]))
			notes[jump_target(code, i)].is_target = true;
	}
	flow_to(&analysis, 0, &(struct facts){});
	/* In this order, code without loops is followed once. */
	while (analysis.first_pending < count) {
		size_t index = analysis.first_pending++;

		if (notes[index].is_pending) {
			notes[index].is_pending = false;
			follow(&analysis, index);
		}
	}

	for (size_t i = 0; i < count; i++) {
		free(notes[i].facts);
		if (notes[i].jumps == ALWAYS)
			code[i] = (struct bpf_insn){ .code = BPF_JMP | BPF_JA, .off = code[i].off };
		else if (is_jump(&code[i]) && notes[i].jumps == NEVER)
			notes[i].stays = false;
	}
}

/* It may name more than the instruction reads. */
static unsigned registers_read(const struct bpf_insn *instruction)
{
	int class = BPF_CLASS(instruction->code);
	unsigned source = 1U << instruction->src_reg, destination = 1U << instruction->dst_reg;
	unsigned operand = BPF_SRC(instruction->code) == BPF_X ? source : 0;

	if (instruction_is_wide_load(instruction) || instruction->code == (BPF_JMP | BPF_JA))
		return 0;
	if (instruction->code == (BPF_JMP | BPF_CALL))
		return CALLER_SAVED_REGISTERS & ~(1U << BPF_REG_0);
	if (instruction->code == (BPF_JMP | BPF_EXIT))
		return 1U << BPF_REG_0;
	if (class == BPF_LD || is_atomic(instruction))
		return ALL_REGISTERS;
	if (class == BPF_LDX)
		return source;
	if (class == BPF_ST || class == BPF_STX)
		return source | destination;
	return is_jump(instruction) || BPF_OP(instruction->code) != BPF_MOV ? operand | destination
									    : operand;
}

static bool only_sets_a_register(const struct bpf_insn *instruction)
{
	int class = BPF_CLASS(instruction->code);

	return class == BPF_ALU64 || class == BPF_ALU || instruction_is_wide_load(instruction) ||
	       (class == BPF_LDX && instruction->src_reg == BPF_REG_10);
}

/* Drops what sets a register that nothing reads, and jumps over nothing. Loops need everything. */
static void drop_unneeded(const struct bpf_insn *code, size_t count, struct note *notes)
{
	size_t next_staying = count;

	for (size_t i = count; i-- > 0;) {
		const struct bpf_insn *instruction = &code[i];
		struct note *note = &notes[i];
		unsigned needed = notes[i + 1].needed;

		if (note->stays && is_jump(instruction)) {
			size_t target = jump_target(code, i);

			note->stays = target <= i || target > next_staying;
			needed = note->jumps == ALWAYS ? 0 : needed;
			needed |= target <= i ? ALL_REGISTERS : notes[target].needed;
		} else if (note->stays && only_sets_a_register(instruction)) {
			note->stays = needed & registers_written(instruction);
		}
		if (note->stays) {
			needed = (needed & ~registers_written(instruction)) |
				 registers_read(instruction);
			next_staying = i;
		}
		note->needed = (uint16_t)needed;
	}
}

size_t prune(struct bpf_insn *code, size_t count)
{
	if (!is_understood(code, count))
		return count;

	AUTO_FREE struct note *notes = allocate_zeroed(count + 1, sizeof(*notes));
	keep_reachable(code, count, notes);
	drop_unneeded(code, count, notes);

	for (size_t i = 0; i < count; i++)
		notes[i + 1].place = notes[i].place +
				     (notes[i].stays ? (uint32_t)instruction_length(&code[i]) : 0);
	for (size_t i = 0; i < count; i++) {
		if (!notes[i].stays)
			continue;
		if (is_jump(&code[i]))
			code[i].off =
				(int16_t)(notes[jump_target(code, i)].place - notes[i].place - 1);
		memmove(&code[notes[i].place], &code[i],
			instruction_length(&code[i]) * sizeof(*code));
	}
	return notes[count].place;
}
