#include "kernel_types.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

struct selection {
	struct btf *btf;
	struct names *names;
	struct names *header_names; /* NULL if there are no headers */
	bool *chosen;               /* by type ID */
	FILE *stream;
};

/* libbpf has no call to edit a type, but once a string is added the BTF is its own copy. */
static struct btf_type *editable_type(const struct selection *selection, uint32_t id)
{
	return (struct btf_type *)btf__type_by_id(selection->btf, id);
}

static const char *name_at(const struct selection *selection, uint32_t offset)
{
	return btf__name_by_offset(selection->btf, offset);
}

static bool is_used(const struct selection *selection, uint32_t offset, enum name_use use)
{
	return offset && names_have(selection->names, name_at(selection, offset), use);
}

static uint32_t *enumerator_name(struct btf_type *type, int index)
{
	return btf_is_enum(type) ? &btf_enum(type)[index].name_off
				 : &btf_enum64(type)[index].name_off;
}

static bool is_in_headers(const struct selection *selection, uint32_t offset, enum name_use use)
{
	return offset && names_have(selection->header_names, name_at(selection, offset), use);
}

static bool is_defined_by_headers(const struct selection *selection, const struct btf_type *type)
{
	if (btf_is_typedef(type))
		return is_in_headers(selection, type->name_off, NAME_DEFINED_AS_TYPEDEF);
	/* The struct behind va_list is built into the compiler. */
	if (selection->header_names &&
	    text_starts_with(name_at(selection, type->name_off), "__va_list"))
		return true;
	return (btf_is_composite(type) || btf_is_any_enum(type)) &&
	       is_in_headers(selection, type->name_off, NAME_DEFINED_AS_TAG);
}

static bool is_taken(const struct selection *selection, uint32_t offset, enum name_use use)
{
	const char *name = name_at(selection, offset);

	/* bpf.h makes these with a macro, so no scan of its source finds them. */
	if (is_used(selection, offset, use) || text_starts_with(name, "BPF_FUNC_") ||
	    strcmp(name, "__BPF_FUNC_MAX_ID") == 0)
		return true;
	/* A name that the preprocessed program does not mention can be a macro of the headers. */
	return selection->header_names && use == NAME_DEFINED &&
	       (!is_used(selection, offset, NAME_MENTIONED) ||
		is_in_headers(selection, offset, NAME_DEFINED) ||
		is_in_headers(selection, offset, NAME_MENTIONED));
}

static void rename_if_taken(const struct selection *selection, uint32_t *offset, enum name_use use)
{
	if (!is_taken(selection, *offset, use))
		return;

	AUTO_FREE char *renamed = format_string("%s___kernel", name_at(selection, *offset));
	*offset = (uint32_t)btf__add_str(selection->btf, renamed);
}

/* The text and libbcc's bpf.h keep their names, and the kernel's namesakes step aside. */
static void rename_clashes(const struct selection *selection, struct btf_type *type)
{
	if (btf_is_typedef(type))
		rename_if_taken(selection, &type->name_off, NAME_DEFINED);
	else if (btf_is_composite(type) || btf_is_any_enum(type))
		rename_if_taken(selection, &type->name_off, NAME_DEFINED_AS_TAG);
	for (int i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++)
		rename_if_taken(selection, enumerator_name(type, i), NAME_DEFINED);
}

/* libbpf before 1.2 would declare a packed enum with the size of an int. */
static void replace_packed_enum(const struct selection *selection, uint32_t *id,
				const uint32_t *integer_of_size)
{
	int resolved = btf__resolve_type(selection->btf, *id);
	const struct btf_type *type =
		resolved > 0 ? editable_type(selection, (uint32_t)resolved) : nullptr;

	if (type && btf_is_enum(type) && type->size < sizeof(int))
		*id = integer_of_size[type->size];
}

static void adapt_types(const struct selection *selection)
{
	const uint32_t integer_of_size[] = {
		[1] = (uint32_t)btf__add_int(selection->btf, "unsigned char", 1, 0),
		[2] = (uint32_t)btf__add_int(selection->btf, "unsigned short", 2, 0),
	};

	for (uint32_t id = 1; id < btf__type_cnt(selection->btf); id++) {
		struct btf_type *type = editable_type(selection, id);

		if (!is_defined_by_headers(selection, type))
			rename_clashes(selection, type);
		if (btf_is_array(type))
			replace_packed_enum(selection, &btf_array(type)->type, integer_of_size);
		for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
			replace_packed_enum(selection, &btf_members(type)[i].type, integer_of_size);
	}
}

/* Takes the type, and what lies behind each of its members that the text reads. */
static void choose(const struct selection *selection, uint32_t id)
{
	if (id == 0 || selection->chosen[id])
		return;
	selection->chosen[id] = true;

	const struct btf_type *type = editable_type(selection, id);
	if (btf_is_ptr(type) || btf_is_typedef(type) || btf_is_mod(type))
		choose(selection, type->type);
	else if (btf_is_array(type))
		choose(selection, btf_array(type)->type);
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (!member->name_off || is_used(selection, member->name_off, NAME_AS_MEMBER))
			choose(selection, member->type);
	}
}

static bool is_named_by_text(const struct selection *selection, struct btf_type *type)
{
	if (btf_is_typedef(type))
		return is_used(selection, type->name_off, NAME_MENTIONED);
	for (int i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
		uint32_t name = *enumerator_name(type, i);

		/* A lower-case match is far more likely to be one of the text's variables. */
		if (!islower((unsigned char)*name_at(selection, name)) &&
		    is_used(selection, name, NAME_MENTIONED))
			return true;
	}
	return (btf_is_composite(type) || btf_is_any_enum(type)) &&
	       is_used(selection, type->name_off, NAME_AS_TAG);
}

static bool has_member(const struct selection *selection, uint32_t id, const char *name)
{
	const struct btf_type *type = editable_type(selection, id);

	for (int i = 0; i < btf_vlen(type); i++) {
		if (strcmp(name_at(selection, btf_members(type)[i].name_off), name) == 0)
			return true;
	}
	return false;
}

/* Asserts that each used member of struct `id` has its offset in struct `declared_id`, if any. */
static void assert_offsets(const struct selection *selection, uint32_t id, uint32_t declared_id,
			   const char *message)
{
	const struct btf_type *type = editable_type(selection, id);

	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		uint32_t member = btf_members(type)[i].name_off;

		if (!is_used(selection, member, NAME_AS_MEMBER) ||
		    btf_member_bitfield_size(type, i) ||
		    !has_member(selection, declared_id, name_at(selection, member)))
			continue;
		fprintf(selection->stream,
			"_Static_assert(__builtin_offsetof(struct %s, %s) == %u, \"%s\");\n",
			name_at(selection, type->name_off), name_at(selection, member),
			btf_member_bit_offset(type, i) / 8, message);
	}
}

/* Turns a declaration that is laid out wrongly into an error, where it would give wrong numbers. */
static void assert_layout(const struct selection *selection, uint32_t id)
{
	static const char message[] =
		"this struct cannot be rebuilt from BTF; include or write its definition";
	const struct btf_type *type = editable_type(selection, id);
	const char *name = name_at(selection, type->name_off);

	if (!btf_is_struct(type) || !*name)
		return;

	/* libbpf numbers the later ones of several structs with one name. */
	uint32_t first_id = (uint32_t)btf__find_by_name_kind(selection->btf, name, BTF_KIND_STRUCT);
	if (first_id == id) {
		assert_offsets(selection, id, id, message);
		fprintf(selection->stream, "_Static_assert(sizeof(struct %s) == %u, \"%s\");\n",
			name, type->size, message);
	} else if (is_used(selection, type->name_off, NAME_AS_TAG)) {
		assert_offsets(
			selection, id, first_id,
			"the kernel has several structs of this name; define it in the program");
	}
}

[[gnu::format(printf, 2, 0)]] static void print(void *context, const char *format,
						va_list arguments)
{
	FILE *stream = *(FILE **)context;

	if (stream)
		vfprintf(stream, format, arguments);
}

[[nodiscard]] static bool declare_chosen(const struct selection *selection)
{
	FILE *stream = nullptr;
	struct btf_dump *dump = btf_dump__new(selection->btf, print, &stream, nullptr);
	bool declared = dump != nullptr;

	/* libbpf declares each type once, so a dump without a stream omits those of the headers. */
	for (uint32_t id = 1; declared && id < btf__type_cnt(selection->btf); id++) {
		if (is_defined_by_headers(selection, editable_type(selection, id)))
			declared = btf_dump__dump_type(dump, id) == 0;
	}
	stream = selection->stream;
	for (uint32_t id = 1; declared && id < btf__type_cnt(selection->btf); id++) {
		const struct btf_type *type = editable_type(selection, id);

		if (selection->chosen[id] && (type->name_off || btf_is_any_enum(type)) &&
		    !is_defined_by_headers(selection, type)) {
			declared = btf_dump__dump_type(dump, id) == 0;
			assert_layout(selection, id);
		}
	}
	if (!declared)
		error_set_errno("cannot turn the kernel's BTF into C");
	btf_dump__free(dump);
	return declared;
}

bool kernel_types_declare(struct btf *btf, struct names *names, struct names *header_names,
			  FILE *stream)
{
	struct selection selection = { btf, names, header_names, .stream = stream };

	adapt_types(&selection);

	AUTO_FREE bool *chosen = allocate_zeroed(btf__type_cnt(btf), sizeof(bool));
	selection.chosen = chosen;
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		if (is_named_by_text(&selection, editable_type(&selection, id)))
			choose(&selection, id);
	}
	return declare_chosen(&selection);
}
