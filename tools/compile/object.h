/* Reads the relocatable ELF object that LLVM makes of the program. */
#pragma once

#include <gelf.h>
#include <linux/bpf.h>

#include <bpf/btf.h>

#include "base/memory.h"

struct object_relocation {
	size_t offset;
	const struct object_symbol *symbol;
};

struct object_section {
	const char *name;
	const char *data; /* NULL for a section of zeroes */
	size_t size;
	bool is_code, is_writable;
	ARRAY_OF(struct object_relocation) relocations;
	/* `insn_off` is in bytes, and `file_name_off` a string of the object's BTF. */
	ARRAY_OF(struct bpf_line_info) lines;
};

struct object_symbol {
	const char *name;
	struct object_section *section; /* NULL if it is undefined */
	size_t offset, size;
	bool is_function;
};

struct object {
	ARRAY_OF(struct object_section) sections;
	ARRAY_OF(struct object_symbol) symbols;
	struct btf *btf;
};

/* The object points into `bytes`. */
[[nodiscard]] bool object_read(struct object *object, const void *bytes, size_t size);

/* Each returns NULL if there is none. */
struct object_section *object_find_section(const struct object *object, const char *name);
const struct object_symbol *object_find_symbol(const struct object *object, const char *name);
/* The function or variable that contains the offset. */
const struct object_symbol *object_find_symbol_at(const struct object *object,
						  const struct object_section *section,
						  size_t offset);
