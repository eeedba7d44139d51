/* The code of a program or a library. Addresses are ELF virtual addresses. */
#pragma once

#include "base/memory.h"
#include "binary/call_frames.h"
#include "system/elf_file.h"

/* A function, or a fragment that the compiler has moved out of one. */
struct code_range {
	uint64_t start, size;
	const char *name; /* NULL if it is stripped */
};

/* What the dynamic linker writes into a pointer. */
struct relocation {
	uint64_t address;
	uint64_t value;    /* 0 if another file defines it, or an IFUNC resolver chooses it */
	const char *name;  /* "" if it has no symbol */
	uint64_t resolver; /* of an IFUNC in this file, or 0 */
	bool is_in_got;
};

/* A DT_NEEDED entry. */
struct dependency {
	char *name;
	const struct binary *importer;
	struct binary *library; /* NULL until it is opened */
};

struct binary {
	char *path; /* for messages */
	int descriptor;
	struct elf_file *file;
	const struct architecture *architecture; /* NULL if its code cannot be decoded */
	pid_t pid;                               /* as given to binary_open() */
	bool is_go;
	ARRAY_OF(struct elf_symbol) functions; /* by address, with aliases and IFUNC resolvers */
	/* These are read on first use. */
	struct call_frames *frames;
	ARRAY_OF(struct relocation) relocations;
	bool has_relocations;
	ARRAY_OF(struct dependency) dependencies; /* direct and indirect; see imports.h */
};

typedef ARRAY_OF(struct machine_instruction) machine_code;
typedef ARRAY_OF(uint64_t) address_list;

/* `name` and `pid` are as binary_path_open() takes them. */
[[nodiscard]] struct binary *binary_open(const char *name, pid_t pid);
void binary_close(struct binary **binary);

#define AUTO_BINARY [[gnu::cleanup(binary_close)]]

/* The range that contains `address`, by the symbols or else by the call frame information. */
[[nodiscard]] bool binary_find_range(struct binary *binary, uint64_t address,
				     struct code_range *range);
enum frame_state binary_get_frame_state(struct binary *binary, uint64_t address);
/* Whether the start of `range` is reached by a call, with a return address in its usual place. */
bool binary_is_entry(struct binary *binary, const struct code_range *range);
/* Appends to `code`. False if it stopped before the end of `range`, at an invalid instruction. */
bool binary_decode(const struct binary *binary, const struct code_range *range, machine_code *code);
/* NULL if there is none at `address`. */
const struct relocation *binary_find_relocation(struct binary *binary, uint64_t address);
/* If `address` is a PLT entry, the address of the pointer that it jumps through; else 0. */
uint64_t binary_find_plt_pointer(const struct binary *binary, uint64_t address);

void address_list_sort_unique(address_list *list);
