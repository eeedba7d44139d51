#include "shape.h"

#include <string.h>

constexpr int DEPTH_LIMIT = 32;
constexpr int MEMBER_LIMIT = 65536;

struct builder {
	const struct btf *btf;
	size_t members;
};

[[nodiscard]] static bool build(struct builder *builder, struct shape *shape, uint32_t id,
				int depth);

static const char *name_of(const struct btf *btf, uint32_t offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

/* The typedefs of programs/run.c. */
static enum shape_kind kind_by_typedef(const char *name)
{
	return strcmp(name, "kstack_t") == 0   ? SHAPE_KERNEL_STACK
	       : strcmp(name, "ustack_t") == 0 ? SHAPE_USER_STACK
	       : strcmp(name, "ksym_t") == 0   ? SHAPE_KERNEL_SYMBOL
	       : strcmp(name, "usym_t") == 0   ? SHAPE_USER_SYMBOL
					       : SHAPE_INTEGER;
}

/* The names that BCC's own tools give such fields. */
static enum shape_kind kind_by_member_name(const char *name, size_t size)
{
	if (strstr(name, "stack_id") || strstr(name, "stackid"))
		return *name == 'u' || strstr(name, "_u_") || strstr(name, "user")
			       ? SHAPE_USER_STACK
			       : SHAPE_KERNEL_STACK;
	return size == sizeof(uint64_t) &&
			       (strcmp(name, "ip") == 0 || strcmp(name, "kernel_ip") == 0)
		       ? SHAPE_KERNEL_SYMBOL
		       : SHAPE_INTEGER;
}

[[nodiscard]] static bool add_members(struct builder *builder, struct shape *shape,
				      const struct btf_type *type, struct shape container,
				      int depth)
{
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		struct shape added = {
			.name = name_of(builder->btf, member->name_off),
			.bit_offset = container.bit_offset + btf_member_bit_offset(type, i),
			.bits = btf_member_bitfield_size(type, i),
			.is_in_union = container.is_in_union || btf_is_union(type),
		};
		const struct btf_type *inner = btf__type_by_id(builder->btf, member->type);

		if (++builder->members > MEMBER_LIMIT || depth > DEPTH_LIMIT || !inner)
			return fail("its type is too intricate");
		if (!*added.name && btf_is_composite(inner)) {
			if (!add_members(builder, shape, inner, added, depth + 1))
				return false;
			continue;
		}

		struct shape *stored = APPEND(shape->members, added);
		if (!build(builder, stored, member->type, depth + 1))
			return false;
		if (stored->bit_offset + (stored->bits ?: 8 * stored->size) > 8 * shape->size ||
		    stored->bits > 8 * stored->size ||
		    (stored->bits && stored->kind > SHAPE_ENUM) ||
		    (!stored->bits && stored->bit_offset % 8))
			return fail("its member '%s' cannot be read", stored->name);
	}
	return true;
}

[[nodiscard]] static bool build_array(struct builder *builder, struct shape *shape, int depth)
{
	const struct btf_array *array = btf_array(shape->type);
	struct shape *element = APPEND(shape->members, (struct shape){ .name = "" });

	if (!build(builder, element, array->type, depth + 1))
		return false;

	shape->kind = shape_is_character(element) ? SHAPE_STRING : SHAPE_ARRAY;
	shape->length = element->size ? array->nelems : 0;
	shape->size = element->size * shape->length;
	return shape->size <= UINT32_MAX || fail("its type is too large");
}

static bool build(struct builder *builder, struct shape *shape, uint32_t id, int depth)
{
	const struct btf_type *type = btf__type_by_id(builder->btf, id);
	enum shape_kind marked = SHAPE_INTEGER;

	for (; type && depth <= DEPTH_LIMIT && (btf_is_typedef(type) || btf_is_mod(type));
	     depth++) {
		marked = marked ?: kind_by_typedef(name_of(builder->btf, type->name_off));
		type = btf__type_by_id(builder->btf, type->type);
	}
	if (!type || depth > DEPTH_LIMIT)
		return fail("its type is too intricate");
	shape->btf = builder->btf;
	shape->type = type;
	shape->size = btf_is_ptr(type) ? sizeof(uint64_t) : type->size;

	if (btf_is_array(type))
		return build_array(builder, shape, depth);
	if (btf_is_composite(type)) {
		shape->kind = SHAPE_STRUCT;
		if (!add_members(builder, shape, type, (struct shape){}, depth))
			return false;
		shape->has_user_addresses = shape_contains(shape, SHAPE_USER_STACK) ||
					    shape_contains(shape, SHAPE_USER_SYMBOL);
		return true;
	}
	if (btf_is_int(type)) {
		shape->is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
		shape->kind = btf_int_encoding(type) & BTF_INT_BOOL ? SHAPE_BOOLEAN :
		              shape->bits ? SHAPE_INTEGER : marked ?: kind_by_member_name(shape->name, shape->size);
	} else if (btf_is_any_enum(type)) {
		shape->kind = SHAPE_ENUM;
		shape->is_signed = btf_kflag(type);
	} else if (btf_is_ptr(type) || btf_is_float(type)) {
		shape->kind = btf_is_ptr(type) ? SHAPE_POINTER : SHAPE_FLOAT;
	} else {
		return fail("its type is incomplete");
	}
	return (shape->size > 0 && shape->size <= sizeof(__int128)) ||
	       fail("it has a number of %zu bytes", shape->size);
}

bool shape_of_type(struct shape *shape, const struct btf *btf, uint32_t type_id)
{
	*shape = (struct shape){ .name = "" };
	return btf ? build(&(struct builder){ btf }, shape, type_id, 0)
		   : fail("the program has no type information");
}

bool shape_of_member(struct shape *shape, const struct btf *btf, const char *tag,
		     const char *member)
{
	int id = btf ? btf__find_by_name_kind(btf, tag, BTF_KIND_STRUCT) : -1;
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : nullptr;

	*shape = (struct shape){ .name = "" };
	for (size_t i = 0; type && i < btf_vlen(type); i++) {
		if (strcmp(name_of(btf, btf_members(type)[i].name_off), member) == 0)
			return shape_of_type(shape, btf, btf_members(type)[i].type);
	}
	return fail("the program has no type information for it");
}

void shape_release(struct shape *shape)
{
	FOR_EACH (member, shape->members)
		shape_release(member);
	free(shape->members.items);
}

bool shape_is_character(const struct shape *shape)
{
	return shape->kind == SHAPE_INTEGER && shape->type &&
	       strcmp(name_of(shape->btf, shape->type->name_off), "char") == 0;
}

static bool is_sequence(const struct shape *shape)
{
	return (shape->kind == SHAPE_ARRAY || shape->kind == SHAPE_STRING) && shape->members.items;
}

bool shape_is_flexible(const struct shape *shape)
{
	if (shape->kind == SHAPE_STRUCT && shape->members.count)
		return shape_is_flexible(&shape->members.items[shape->members.count - 1]);
	return is_sequence(shape) && shape->length == 0 && shape->members.items->size;
}

static struct shape copy_shape(const struct shape *shape)
{
	struct shape copy = *shape;

	copy.members = (typeof(copy.members)){};
	FOR_EACH (member, shape->members)
		APPEND(copy.members, copy_shape(member));
	return copy;
}

/* `size` bytes are there from the shape's start. Returns false if it has nothing to show. */
static bool resize(struct shape *shape, size_t size, bool may_grow)
{
	if (is_sequence(shape) && shape->members.items->size) {
		size_t length = size / shape->members.items->size;
		bool is_flexible = shape->length == 0;

		shape->length = is_flexible && may_grow ? length : MIN(shape->length, length);
		shape->size = shape->length * shape->members.items->size;
		return shape->length || is_flexible;
	}
	if (shape->kind != SHAPE_STRUCT)
		return shape->bit_offset % 8 + (shape->bits ?: 8 * shape->size) <= 8 * size;

	size_t kept_count = 0;
	FOR_EACH (member, shape->members) {
		size_t offset = member->bit_offset / 8;
		bool is_last = member == &shape->members.items[shape->members.count - 1];

		if (offset <= size && resize(member, size - offset, may_grow && is_last))
			shape->members.items[kept_count++] = *member;
		else
			shape_release(member);
	}

	bool is_shown = kept_count || !shape->members.count;
	shape->members.count = kept_count;
	return is_shown;
}

bool shape_fit(struct shape *fitted, const struct shape *shape, size_t size)
{
	*fitted = copy_shape(shape);
	return resize(fitted, size, true);
}

const struct shape *shape_member(const struct shape *shape, const char *name)
{
	FOR_EACH (member, shape->members) {
		if (strcmp(member->name, name) == 0)
			return member;
	}
	return nullptr;
}

bool shape_contains(const struct shape *shape, enum shape_kind kind)
{
	FOR_EACH (member, shape->members) {
		if (shape_contains(member, kind))
			return true;
	}
	return shape->kind == kind;
}

/* For a little-endian machine. */
__int128 shape_read(const struct shape *shape, const void *data)
{
	unsigned bits = shape->bits ?: 8 * (unsigned)shape->size, skipped = shape->bit_offset % 8;
	const unsigned char *bytes = (const unsigned char *)data + shape->bit_offset / 8;
	unsigned __int128 value = 0;

	memcpy(&value, bytes, MIN(howmany(skipped + bits, 8), sizeof(value)));
	value >>= skipped;
	/* In a packed struct, a bit-field can span 17 bytes. */
	if (skipped + bits > 128)
		value |= (unsigned __int128)bytes[sizeof(value)] << (128 - skipped);
	value <<= 128 - bits;
	return shape->is_signed ? (__int128)value >> (128 - bits)
				: (__int128)(value >> (128 - bits));
}

static bool is_id(const char *name)
{
	return strcmp(name, "pid") == 0 || strcmp(name, "tgid") == 0 || strcmp(name, "tid") == 0 ||
	       strcmp(name, "uid") == 0;
}

static void write_integer(const struct shape *shape, void *data, __int128 number)
{
	unsigned char *bytes = data;

	if (!shape->bits)
		memcpy(bytes + shape->bit_offset / 8, &number, shape->size);
	for (unsigned i = 0; i < shape->bits; i++) {
		size_t bit = shape->bit_offset + i;

		bytes[bit / 8] = (unsigned char)((bytes[bit / 8] & ~(1U << bit % 8)) |
						 (unsigned)(number >> i & 1) << bit % 8);
	}
}

void shape_add(const struct shape *shape, void *sum, const void *addend)
{
	char *to = (char *)sum + shape->bit_offset / 8;
	const char *from = (const char *)addend + shape->bit_offset / 8;
	/* The members of a union would each be added to the same bytes. */
	bool adds = !shape->is_in_union;

	if (adds && shape->kind == SHAPE_STRUCT) {
		FOR_EACH (member, shape->members)
			shape_add(member, to, from);
	} else if (adds && shape->kind == SHAPE_ARRAY) {
		for (size_t i = 0, size = shape->members.items->size; i < shape->length; i++)
			shape_add(shape->members.items, to + i * size, from + i * size);
	} else if (adds && shape->kind == SHAPE_INTEGER && !is_id(shape->name)) {
		write_integer(shape, sum,
			      (__int128)((unsigned __int128)shape_read(shape, sum) +
					 (unsigned __int128)shape_read(shape, addend)));
	} else if (shape->bits) {
		write_integer(shape, sum, shape_read(shape, sum) ?: shape_read(shape, addend));
	} else if (bytes_are_zero(to, shape->size)) {
		memcpy(to, from, shape->size);
	}
}
