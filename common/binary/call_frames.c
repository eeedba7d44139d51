#include "binary/call_frames.h"

#include <string.h>

#include "base/memory.h"
#include "base/search.h"
#include "system/elf_sections.h"

constexpr size_t SAVED_RULE_LIMIT = 16;

enum {
	POINTER_SIGNED = 0x08,
	POINTER_PC_RELATIVE = 0x10,
};

enum {
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_UNDEFINED = 0x07,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

/* A read past the end gives 0. */
struct reader {
	const uint8_t *next, *end;
};

/* A CIE. */
struct common_entry {
	uint64_t code_factor, return_register;
	int64_t data_factor;
	unsigned pointer_encoding;
	bool has_augmentation;
	struct reader instructions;
};

/* An FDE. */
struct frame_entry {
	uint64_t start, size;
	struct common_entry common;
	struct reader instructions;
};

struct call_frames {
	const struct architecture *architecture;
	struct reader section;
	uint64_t section_address;
	ARRAY_OF(struct frame_entry) entries;
};

static struct reader read_block(struct reader *reader, uint64_t size)
{
	const uint8_t *start = reader->next;

	reader->next += MIN(size, (uint64_t)(reader->end - start));
	return (struct reader){ start, reader->next };
}

static uint64_t read_fixed(struct reader *reader, size_t size)
{
	struct reader block = read_block(reader, size);
	uint64_t value = 0;

	memcpy(&value, block.next, (size_t)(block.end - block.next));
	return value;
}

static uint64_t read_leb128(struct reader *reader, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = read_fixed(reader, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

/* The value alone, without the base that the encoding adds. */
static uint64_t read_pointer(struct reader *reader, unsigned encoding)
{
	size_t size = (encoding & 7) == 2 ? 2 : (encoding & 7) == 3 ? 4 : 8;
	uint64_t sign = encoding & POINTER_SIGNED ? UINT64_C(1) << (8 * size - 1) : 0;

	if ((encoding & 7) == 1)
		return read_leb128(reader, encoding & POINTER_SIGNED);
	return (read_fixed(reader, size) ^ sign) - sign;
}

static struct reader read_entry(struct reader *reader)
{
	return read_block(reader, read_fixed(reader, 4));
}

static struct common_entry parse_common_entry(struct reader reader)
{
	struct common_entry common = {};

	read_block(&reader, 5); /* the ID and the version */

	struct reader letters = reader;
	while (read_fixed(&reader, 1))
		continue;
	common.code_factor = read_leb128(&reader, false);
	common.data_factor = (int64_t)read_leb128(&reader, true);
	common.return_register = read_leb128(&reader, false);
	common.has_augmentation = read_fixed(&letters, 1) == 'z';

	struct reader data =
		read_block(&reader, common.has_augmentation ? read_leb128(&reader, false) : 0);
	for (uint64_t letter; common.has_augmentation && (letter = read_fixed(&letters, 1));) {
		if (letter == 'R')
			common.pointer_encoding = (unsigned)read_fixed(&data, 1);
		else if (letter == 'P')
			read_pointer(&data, (unsigned)read_fixed(&data, 1));
		else if (letter == 'L')
			read_fixed(&data, 1);
	}
	common.instructions = reader;
	return common;
}

static void add_entry(struct call_frames *frames, struct reader reader)
{
	uint64_t position = (uint64_t)(reader.next - frames->section.next);
	uint64_t common_distance = read_fixed(&reader, 4);

	if (common_distance == 0 || common_distance > position)
		return;

	struct reader common = { frames->section.next + (position - common_distance),
				 frames->section.end };
	struct frame_entry entry = { .common = parse_common_entry(read_entry(&common)) };
	unsigned encoding = entry.common.pointer_encoding;
	entry.start = read_pointer(&reader, encoding);
	if (encoding & POINTER_PC_RELATIVE)
		entry.start += frames->section_address + position + 4;
	entry.size = read_pointer(&reader, encoding);
	if (entry.common.has_augmentation)
		read_block(&reader, read_leb128(&reader, false));
	entry.instructions = reader;
	if (entry.size)
		APPEND(frames->entries, entry);
}

static int compare_entries(const void *left, const void *right)
{
	const struct frame_entry *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

struct call_frames *call_frames_read(Elf *elf, const struct architecture *architecture)
{
	struct call_frames *frames = NEW(struct call_frames);
	struct elf_section section;

	if (!architecture || !elf_find_section(elf, ".eh_frame", &section))
		return frames;

	const uint8_t *bytes = section.data->d_buf;
	*frames = (struct call_frames){ architecture,
					{ bytes, bytes + section.data->d_size },
					section.header.sh_addr };
	for (struct reader reader = frames->section; reader.next < reader.end;)
		add_entry(frames, read_entry(&reader));
	SORT(frames->entries, compare_entries);
	return frames;
}

void call_frames_free(struct call_frames *frames)
{
	if (frames)
		free(frames->entries.items);
	free(frames);
}

static const struct frame_entry *find_entry(const struct call_frames *frames, uint64_t address)
{
	size_t index = PARTITION_POINT(frames->entries, item, item->start <= address);
	const struct frame_entry *entry = index ? &frames->entries.items[index - 1] : nullptr;

	return entry && address - entry->start < entry->size ? entry : nullptr;
}

bool call_frames_find_range(const struct call_frames *frames, uint64_t address, uint64_t *start,
			    uint64_t *size)
{
	const struct frame_entry *entry = find_entry(frames, address);

	if (!entry)
		return false;
	*start = entry->start;
	*size = entry->size;
	return true;
}

struct interpreter {
	const struct common_entry *common;
	uint64_t location;
	struct frame_rule {
		uint64_t base_register, offset; /* of the CFA; UINT64_MAX for an expression */
		bool lacks_return_address;
	} rule, saved_rules[SAVED_RULE_LIMIT];
	size_t saved_count;
};

/* For the instructions that only say where another register is saved. */
static void skip_operands(struct reader *reader, unsigned opcode)
{
	static const uint8_t operand_counts[] = {
		[0x05] = 2,
		[0x06] = 1,
		[0x08] = 1,
		[0x09] = 2,
		[CFA_EXPRESSION] = 1,
		[0x11] = 2,
		[0x14] = 2,
		[0x15] = 2,
		[CFA_VAL_EXPRESSION] = 1,
		[CFA_GNU_ARGS_SIZE] = 1,
		[0x2f] = 2,
		[CFA_OFFSET] = 1,
		[CFA_RESTORE] = 0,
	};

	for (int i = 0; i < operand_counts[opcode]; i++)
		read_leb128(reader, false);
	if (opcode == CFA_EXPRESSION || opcode == CFA_VAL_EXPRESSION)
		read_block(reader, read_leb128(reader, false));
}

static void execute_instruction(struct interpreter *interpreter, struct reader *reader)
{
	const struct common_entry *common = interpreter->common;
	struct frame_rule *rule = &interpreter->rule;
	unsigned byte = (unsigned)read_fixed(reader, 1), opcode = byte & 0xc0 ?: byte;

	switch (opcode) {
	case CFA_ADVANCE_LOC:
		interpreter->location += (byte & 0x3f) * common->code_factor;
		break;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		interpreter->location +=
			read_fixed(reader, 1U << (opcode - CFA_ADVANCE_LOC1)) * common->code_factor;
		break;
	case CFA_UNDEFINED:
		rule->lacks_return_address |= read_leb128(reader, false) == common->return_register;
		break;
	case CFA_REMEMBER_STATE:
		interpreter->saved_rules[interpreter->saved_count++ % SAVED_RULE_LIMIT] = *rule;
		break;
	case CFA_RESTORE_STATE:
		*rule = interpreter->saved_rules[--interpreter->saved_count % SAVED_RULE_LIMIT];
		break;
	case CFA_DEF_CFA_REGISTER:
		rule->base_register = read_leb128(reader, false);
		break;
	case CFA_DEF_CFA:
		rule->base_register = read_leb128(reader, false);
		[[fallthrough]];
	case CFA_DEF_CFA_OFFSET:
		rule->offset = read_leb128(reader, false);
		break;
	case CFA_DEF_CFA_SF:
		rule->base_register = read_leb128(reader, false);
		[[fallthrough]];
	case CFA_DEF_CFA_OFFSET_SF:
		rule->offset = read_leb128(reader, true) * (uint64_t)common->data_factor;
		break;
	case CFA_DEF_CFA_EXPRESSION:
		rule->base_register = UINT64_MAX;
		read_block(reader, read_leb128(reader, false));
		break;
	default:
		skip_operands(reader, opcode);
	}
}

enum frame_state call_frames_get_state(const struct call_frames *frames, uint64_t address)
{
	const struct frame_entry *entry = find_entry(frames, address);

	if (!entry)
		return FRAME_UNKNOWN;

	struct interpreter interpreter = { &entry->common, entry->start };
	for (struct reader reader = entry->common.instructions; reader.next < reader.end;)
		execute_instruction(&interpreter, &reader);
	for (struct reader reader = entry->instructions;
	     reader.next < reader.end && interpreter.location <= address;)
		execute_instruction(&interpreter, &reader);

	const struct frame_rule *rule = &interpreter.rule;
	return rule->base_register == frames->architecture->stack_register &&
			       rule->offset == (uint64_t)frames->architecture->entry_frame_offset &&
			       !rule->lacks_return_address
		       ? FRAME_EMPTY
		       : FRAME_OCCUPIED;
}
