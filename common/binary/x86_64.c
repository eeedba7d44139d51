#include <string.h>

#include "base/memory.h"
#include "binary/decoder.h"

constexpr size_t LENGTH_LIMIT = 15;

/*
 * The operands of each opcode, a row for each high nibble:
 *   .  none                     m  ModRM                   x  invalid
 *   b  8-bit immediate          B  ModRM and 8-bit         p  legacy prefix
 *   z  16- or 32-bit immediate  Z  ModRM and 16- or 32-bit
 *   w  16-bit immediate         e  16-bit and 8-bit        d  32-bit displacement
 *   v  operand-size immediate   a  absolute address        t  ModRM; an immediate for TEST only
 */
static const char one_byte_operands[] = "mmmmbzxxmmmmbzxx"
					"mmmmbzxxmmmmbzxx"
					"mmmmbzpxmmmmbzpx"
					"mmmmbzpxmmmmbzpx"
					"xxxxxxxxxxxxxxxx"
					"................"
					"xxxmppppzZbB...."
					"bbbbbbbbbbbbbbbb"
					"BZxBmmmmmmmmmmmm"
					"..........x....."
					"aaaa....bz......"
					"bbbbbbbbvvvvvvvv"
					"BBw.xxBZe.w..bx."
					"mmmmxxx.mmmmmmmm"
					"bbbbbbbbddxb...."
					"p.pp..tt......mm";
static const char two_byte_operands[] = "mmmmx.....x.xm.B"
					"mmmmmmmmmmmmmmmm"
					"mmmmxxxxmmmmmmmm"
					"......x.xxxxxxxx"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"BBBBmmm.mmmmmmmm"
					"dddddddddddddddd"
					"mmmmmmmmmmmmmmmm"
					"...mBmmm...mBmmm"
					"mmmmmmmmmmBmmmmm"
					"mmBmBBBm........"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm";
static_assert(sizeof(one_byte_operands) == 257 && sizeof(two_byte_operands) == 257);

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

struct encoding {
	/* Padded with zeroes, so that only the final length needs a bounds check. */
	uint8_t bytes[3 * LENGTH_LIMIT];
	unsigned length;
	bool has_operand_prefix, has_address_prefix, has_notrack_prefix, has_unprobeable_prefix;
	bool is_vector;    /* VEX, EVEX or XOP */
	unsigned rex, map; /* map 0 has the one-byte opcodes, 1 those after 0F, 2 0F38 and 3 0F3A */
	uint8_t opcode, modrm, sib;
	int64_t displacement, immediate;
};

static uint8_t read_byte(struct encoding *encoding)
{
	return encoding->bytes[encoding->length++];
}

static int64_t read_signed(struct encoding *encoding, unsigned size)
{
	uint64_t value = 0;

	memcpy(&value, encoding->bytes + encoding->length, size);
	encoding->length += size;
	return size ? (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

static void read_prefixes(struct encoding *encoding)
{
	for (; encoding->length < LENGTH_LIMIT; encoding->length++) {
		uint8_t byte = encoding->bytes[encoding->length];
		bool is_rex = byte >> 4 == 4;

		if (!is_rex && one_byte_operands[byte] != 'p')
			return;
		encoding->rex = is_rex ? byte : 0;
		encoding->has_operand_prefix |= byte == 0x66;
		encoding->has_address_prefix |= byte == 0x67;
		encoding->has_notrack_prefix |= byte == 0x3e;
		/* LOCK, and the segment overrides but FS and GS. */
		encoding->has_unprobeable_prefix |= byte == 0xf0 || (byte & 0xe7) == 0x26;
	}
}

static void read_opcode(struct encoding *encoding)
{
	uint8_t first = read_byte(encoding), second = encoding->bytes[encoding->length];

	encoding->is_vector = first == 0xc5 || first == 0xc4 || first == 0x62 ||
			      (first == 0x8f && (second & 0x1f) >= 8);
	if (encoding->is_vector) {
		encoding->map = first == 0xc5 ? 1 : second & (first == 0x62 ? 7 : 0x1f);
		encoding->length += first == 0xc5 ? 1 : first == 0x62 ? 3 : 2;
	} else if (first == 0x0f) {
		encoding->map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
		encoding->length += encoding->map > 1;
	} else {
		encoding->length--;
	}
	encoding->opcode = read_byte(encoding);
}

static char get_operands(const struct encoding *encoding)
{
	/* Maps 5 and 6 are AVX512-FP16's, and 8 to 10 are XOP's. */
	static const char by_map[] = "xxmBxmmxBmZ";

	if (encoding->map == 0 && !encoding->is_vector)
		return one_byte_operands[encoding->opcode];
	if (encoding->map == 1)
		return two_byte_operands[encoding->opcode];
	return encoding->map < strlen(by_map) ? by_map[encoding->map] : 'x';
}

static bool is_rip_relative(const struct encoding *encoding)
{
	return (encoding->modrm & 0xc7) == 5;
}

static void read_modrm(struct encoding *encoding)
{
	encoding->modrm = read_byte(encoding);

	unsigned mode = encoding->modrm >> 6, base = encoding->modrm & 7;
	if (mode == 3)
		return;
	if (base == 4) {
		encoding->sib = read_byte(encoding);
		base = encoding->sib & 7;
	}
	encoding->displacement = read_signed(encoding, mode == 1                ? 1
						       : mode == 2 || base == 5 ? 4
										: 0);
}

static unsigned get_immediate_size(const struct encoding *encoding, char operands)
{
	unsigned word_size = encoding->has_operand_prefix && !(encoding->rex & REX_W) ? 2 : 4;

	switch (operands) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return word_size;
	case 'v':
		return encoding->rex & REX_W ? 8 : word_size;
	case 'a':
		return encoding->has_address_prefix ? 4 : 8;
	case 't':
		return encoding->modrm & 0x30 ? 0 : encoding->opcode == 0xf6 ? 1 : word_size;
	default:
		return 0;
	}
}

static enum control_flow get_flow(const struct encoding *encoding)
{
	unsigned opcode = encoding->opcode, extension = encoding->modrm >> 3 & 7;

	if (encoding->map)
		return encoding->map == 1 && opcode >> 4 == 8 ? FLOW_JUMP : FLOW_NEXT;
	if (opcode == 0xc2 || opcode == 0xc3)
		return FLOW_RETURN;
	if (opcode == 0xe8)
		return FLOW_CALL;
	if (opcode >> 4 == 7 || (opcode & 0xfc) == 0xe0 || opcode == 0xe9 || opcode == 0xeb)
		return FLOW_JUMP;
	if (opcode == 0xff && extension >= 2 && extension <= 5)
		return extension < 4 ? FLOW_INDIRECT_CALL : FLOW_INDIRECT_JUMP;
	return FLOW_NEXT;
}

/* The kernel reads a vector opcode as a one-byte opcode, so it takes some for jumps or for I/O. */
static enum probe_support get_probe_support(const struct encoding *encoding)
{
	unsigned opcode = encoding->opcode;
	bool is_misread = (opcode >= 0x6c && opcode <= 0x7f) || opcode >> 4 == 0xe ||
			  opcode == 0x90 || one_byte_operands[opcode] == 'x';
	/* These can write to memory or to a general register. */
	bool is_store = opcode == 0x7e || opcode == 0x7f || opcode == 0xe7 || opcode == 0xd6 ||
			opcode == 0x17 || opcode == 0xc5 || encoding->map == 3;

	if (encoding->is_vector && is_misread)
		return is_store ? PROBE_USE_NEXT_WITHOUT_ARGUMENTS : PROBE_USE_NEXT;
	return encoding->has_unprobeable_prefix ? PROBE_UNSUPPORTED : PROBE_SUPPORTED;
}

/* Whether the memory operand is (BASE,INDEX), with no scale or displacement. */
static bool is_register_sum(const struct encoding *encoding)
{
	bool has_index = (encoding->sib >> 3 & 7) != 4 || (encoding->rex & REX_X);

	return (encoding->modrm & 7) == 4 && has_index && encoding->sib >> 6 == 0 &&
	       !encoding->displacement;
}

/* A position-independent switch adds a table entry to the table's address, and jumps to the sum. */
static void track_table_jump(const struct encoding *encoding, struct decoder_state *state,
			     struct machine_instruction *instruction)
{
	bool is_direct = encoding->modrm >> 6 == 3;
	auto operand = &state->registers[(encoding->modrm & 7) | (encoding->rex & REX_B ? 8 : 0)];
	auto other =
		&state->registers[(encoding->modrm >> 3 & 7) | (encoding->rex & REX_R ? 8 : 0)];

	if (instruction->flow == FLOW_INDIRECT_JUMP &&
	    (encoding->has_notrack_prefix || (is_direct && operand->is_table_target)))
		instruction->flow = FLOW_TABLE_JUMP;
	if (instruction->flow != FLOW_NEXT)
		*state = (struct decoder_state){};
	else if (!encoding->map && (encoding->opcode == 0x8b || encoding->opcode == 0x8d))
		other->is_table_target = encoding->opcode == 0x8d && is_register_sum(encoding);
	else if (!encoding->map && is_direct && (encoding->opcode == 1 || encoding->opcode == 0x89))
		operand->is_table_target = encoding->opcode == 1;
}

[[nodiscard]] static bool decode(const uint8_t *code, size_t size, struct decoder_state *state,
				 struct machine_instruction *instruction)
{
	struct encoding encoding = {};

	size = MIN(size, LENGTH_LIMIT);
	memcpy(encoding.bytes, code, size);
	read_prefixes(&encoding);
	read_opcode(&encoding);

	char operands = get_operands(&encoding);
	if (strchr("mBZt", operands))
		read_modrm(&encoding);
	encoding.immediate = read_signed(&encoding, get_immediate_size(&encoding, operands));
	if (operands == 'x' || encoding.length > size)
		return false;

	uint64_t end = instruction->address + encoding.length;
	uint64_t operand = is_rip_relative(&encoding) ? end + (uint64_t)encoding.displacement : 0;
	instruction->length = encoding.length;
	instruction->flow = get_flow(&encoding);
	instruction->is_conditional = instruction->flow == FLOW_JUMP && encoding.opcode != 0xe9 &&
				      encoding.opcode != 0xeb;
	instruction->probe_support = get_probe_support(&encoding);
	if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP)
		instruction->target = end + (uint64_t)encoding.immediate;
	else if (instruction->flow != FLOW_NEXT)
		instruction->target = operand;
	else if (!encoding.map && encoding.opcode == 0x8d)
		instruction->computed_address = operand;
	else if (!encoding.map && (operands == 'v' || encoding.opcode == 0xc7))
		instruction->computed_address = (uint64_t)encoding.immediate;
	else if (encoding.map ? encoding.map == 1 && encoding.opcode >> 4 == 4
			      : encoding.opcode == 0x8b)
		instruction->loaded_address = operand;
	track_table_jump(&encoding, state, instruction);
	return true;
}

static int find_register(const char *name)
{
	static const char *const names[][4] = {
		{ "r15", "r15d", "r15w", "r15b" },    { "r14", "r14d", "r14w", "r14b" },
		{ "r13", "r13d", "r13w", "r13b" },    { "r12", "r12d", "r12w", "r12b" },
		{ "rbp", "ebp", "bp", "bpl" },        { "rbx", "ebx", "bx", "bl" },
		{ "r11", "r11d", "r11w", "r11b" },    { "r10", "r10d", "r10w", "r10b" },
		{ "r9", "r9d", "r9w", "r9b" },        { "r8", "r8d", "r8w", "r8b" },
		{ "rax", "eax", "ax", "al" },         { "rcx", "ecx", "cx", "cl" },
		{ "rdx", "edx", "dx", "dl" },         { "rsi", "esi", "si", "sil" },
		{ "rdi", "edi", "di", "dil" },        [16] = { "rip" },
		[19] = { "rsp", "esp", "sp", "spl" },
	};

	for (size_t index = 0; index < countof(names); index++) {
		for (size_t width = 0; width < countof(*names) && names[index][width]; width++) {
			if (strcmp(name, names[index][width]) == 0)
				return (int)index;
		}
	}
	return -1;
}

const struct architecture x86_64_architecture = {
	.decode = decode,
	.stack_register = 7,
	.entry_frame_offset = 8,
	.find_register = find_register,
};
