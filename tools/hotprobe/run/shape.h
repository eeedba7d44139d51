/* How to read the bytes of a key, a value or an event, from the text's BTF. */
#pragma once

#include <bpf/btf.h>

#include "base/memory.h"

enum shape_kind {
	SHAPE_INTEGER,
	SHAPE_BOOLEAN,
	SHAPE_ENUM,
	SHAPE_FLOAT,
	SHAPE_POINTER,
	SHAPE_STRING,
	SHAPE_ARRAY,
	SHAPE_STRUCT,
	SHAPE_KERNEL_STACK,
	SHAPE_USER_STACK,
	SHAPE_KERNEL_SYMBOL,
	SHAPE_USER_SYMBOL,
};

/* It points into the BTF. */
struct shape {
	enum shape_kind kind;
	const char *name;  /* as a member */
	size_t bit_offset; /* in its struct */
	size_t size;
	unsigned bits; /* of a bit-field; else 0 */
	bool is_signed, is_in_union, has_user_addresses;
	const struct btf *btf;
	const struct btf_type *type;
	/*
	 * A struct's members, with those of an unnamed one among them; or an array's one element.
	 */
	ARRAY_OF(struct shape) members;
	size_t length; /* of an array */
};

[[nodiscard]] bool shape_of_type(struct shape *shape, const struct btf *btf, uint32_t type_id);
/* The shape of a member of the struct `tag`. Fails if there is none, or if it is unreasonable. */
[[nodiscard]] bool shape_of_member(struct shape *shape, const struct btf *btf, const char *tag,
				   const char *member);
void shape_release(struct shape *shape);

/* Only plain `char` is text. `unsigned char`, u8 and s8 are numbers. */
bool shape_is_character(const struct shape *shape);
/* Whether it ends in a flexible array member. */
bool shape_is_flexible(const struct shape *shape);
/*
 * Copies the shape for a record of `size` bytes: what lies past the end is left out, and a flexible
 * array takes the rest. Returns false if nothing is left. Release `fitted` in either case.
 */
[[nodiscard]] bool shape_fit(struct shape *fitted, const struct shape *shape, size_t size);

const struct shape *shape_member(const struct shape *shape, const char *name);
bool shape_contains(const struct shape *shape, enum shape_kind kind);

/*
 * For any but a string, an array or a struct; `data` is the start of what contains it.
 * Sign-extended.
 */
__int128 shape_read(const struct shape *shape, const void *data);
/* Sums the integers, except IDs such as `pid`. Of all else, the first that is set stays. */
void shape_add(const struct shape *shape, void *sum, const void *addend);
