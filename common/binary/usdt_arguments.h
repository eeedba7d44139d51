/* Parses the assembler operands that locate the arguments of a USDT site. */
#pragma once

#include "base/strings.h"
#include "binary/usdt_notes.h"

/* The operand is base + (index << scale_shift) + offset. A register of -1 is absent. */
struct usdt_argument {
	int base_register, index_register; /* indexes in struct pt_regs */
	int scale_shift;
	int64_t offset;
	bool is_in_memory; /* the operand is the value's address */
	bool is_signed;
	int size;
};

/* One string for each argument, such as "-4@%eax". */
strings usdt_split_arguments(const struct usdt_site *site);
[[nodiscard]] bool usdt_parse_argument(const struct binary *binary, const struct usdt_site *site,
				       const char *text, struct usdt_argument *argument);
