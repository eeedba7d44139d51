/* What the compile helper makes of a text: all that is needed to load it without libbcc. */
#pragma once

#include <linux/bpf.h>
#include <stdint.h>

#include "base/memory.h"

/* What the program uses a map for: proved by the compile helper, or declared in the source. */
enum map_role : uint32_t {
	MAP_ROLE_STATE,  /* the program may depend on its contents */
	MAP_ROLE_OUTPUT, /* its contents affect nothing but themselves */
	MAP_ROLE_SUM,    /* an output that is only added to */
	MAP_ROLE_DATA,   /* a section of global variables or constants */
	MAP_ROLE_PERF_COUNTERS,
};

/* What a histogram's slot means. */
enum histogram_scale : uint32_t {
	SCALE_NONE, /* the map is not a histogram */
	SCALE_LINEAR,
	SCALE_LOG2,        /* bpf_log2(): slot N starts at 2^N */
	SCALE_LOG2_FROM_1, /* bpf_log2l(): slot N starts at 2^(N-1) */
};

constexpr uint32_t SLOT_OFFSET_UNKNOWN = UINT32_MAX;

struct image_map {
	const char *name;
	uint32_t type, key_size, value_size, max_entries, flags;
	enum map_role role;
	enum histogram_scale scale;
	uint32_t slot_offset;   /* in the key, of the integer that `scale` was proved for */
	bool has_trailers;      /* each record ends in a struct event_trailer */
	const char *pin_path;   /* or NULL */
	const char *inner_name; /* the template of a map of maps, or NULL */
	const void *data;       /* with MAP_ROLE_DATA, the initial value */
};

/* A type of record that the program sends to an output. */
struct image_event {
	uint32_t map_index;
	uint32_t type_id; /* 0 if it is not known */
	uint32_t size;    /* 0 if it varies */
};

struct event_trailer {
	uint32_t event_number; /* 1 + an index of `events`; 0 if the type is not known */
	uint32_t size;
};

struct image_variable {
	const char *name;
	uint32_t map_index, offset, type_id;
};

/* An entry of a program array or of a map of maps. */
struct image_entry {
	uint32_t map_index;
	uint64_t key;
	const char *target; /* the name of a function or of a map */
};

/* The instructions from this one up to the next entry's come from this line. */
struct image_line {
	uint32_t instruction;
	uint32_t file; /* a string of the image's BTF */
	uint32_t number, column;
};

struct image_function {
	const char *name;
	/*
	 * Its own, then those of the subprograms that it uses. A 64-bit load of a map, of a map's
	 * value or of a parameter holds the index in `imm`.
	 */
	const struct bpf_insn *instructions;
	size_t instruction_count;
	const struct image_line *lines;
	size_t line_count;
};

struct image {
	const char *license;
	/* The program's own types, in the BTF format. */
	const void *btf;
	size_t btf_size;
	ARRAY_OF(struct image_map) maps;
	ARRAY_OF(struct image_function) functions;
	ARRAY_OF(struct image_event) events;
	ARRAY_OF(struct image_variable) variables;
	ARRAY_OF(struct image_entry) entries;
	ARRAY_OF(const char *) formats; /* of bpf_trace_printk() */
	void *storage;
};

void image_encode(const struct image *image, FILE *stream);
/* Copies the bytes. Fails on any that are not a whole image whose map indexes are in range. */
[[nodiscard]] struct image *image_decode(const void *bytes, size_t size);
void image_free(struct image *image);

/* Each returns NULL if there is none of that name. */
struct image_map *image_find_map(const struct image *image, const char *name);
const struct image_function *image_find_function(const struct image *image, const char *name);

bool map_is_array(const struct image_map *map);
bool map_is_per_cpu(const struct image_map *map);
bool map_is_lru(const struct image_map *map);
bool map_is_hash_or_array(const struct image_map *map);

/* BPF_LD | BPF_DW | BPF_IMM, of which the first and the last are 0. */
#define WIDE_LOAD BPF_DW

static inline bool instruction_is_wide_load(const struct bpf_insn *instruction)
{
	return instruction->code == WIDE_LOAD;
}

static inline bool instruction_refers_to_map(const struct bpf_insn *instruction)
{
	return instruction_is_wide_load(instruction) &&
	       (instruction->src_reg == BPF_PSEUDO_MAP_FD ||
		instruction->src_reg == BPF_PSEUDO_MAP_VALUE);
}

/* If so, the subprogram starts `imm` + 1 slots after the instruction. */
static inline bool instruction_refers_to_subprogram(const struct bpf_insn *instruction)
{
	return instruction_is_wide_load(instruction)
		       ? instruction->src_reg == BPF_PSEUDO_FUNC
		       : instruction->code == (BPF_JMP | BPF_CALL) &&
				 instruction->src_reg == BPF_PSEUDO_CALL;
}

/* In slots: a 64-bit load takes two. */
static inline size_t instruction_length(const struct bpf_insn *instruction)
{
	return instruction_is_wide_load(instruction) ? 2 : 1;
}
