#include "value.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "probe/map.h"
#include "system/user_symbols.h"

static void print_integer(FILE *out, unsigned __int128 value, bool is_signed)
{
	static const uint64_t nineteen_digits = UINT64_C(10000000000000000000);

	if (is_signed && (__int128)value < 0) {
		putc_unlocked('-', out);
		value = -value;
	}
	if (value <= UINT64_MAX) {
		print_number(out, (uint64_t)value, 0);
		return;
	}
	print_integer(out, value / nineteen_digits, false);
	fprintf(out, "%019" PRIu64, (uint64_t)(value % nineteen_digits));
}

pid_t value_get_owner(const struct shape *shape, const void *data, pid_t otherwise)
{
	const struct shape *owner = shape_member(shape, "tgid") ?: shape_member(shape, "pid");

	if (!owner || owner->kind != SHAPE_INTEGER)
		return otherwise;

	/* It may hold all of bpf_get_current_pid_tgid(). */
	uint64_t id = (uint64_t)shape_read(owner, data);
	return (pid_t)(id >> 32 ?: id);
}

static strings name_build_id_frames(struct value_printer *printer,
				    const struct bpf_stack_build_id *frames, pid_t pid)
{
	strings names = {};

	for (size_t i = 0; i < printer->stack_size / sizeof(*frames) && frames[i].status; i++) {
		const struct bpf_stack_build_id *frame = &frames[i];
		char id[2 * BPF_BUILD_ID_SIZE + 1];

		for (size_t byte = 0; byte < BPF_BUILD_ID_SIZE; byte++)
			snprintf(id + 2 * byte, 3, "%02x", frame->build_id[byte]);
		if (frame->status == BPF_STACK_BUILD_ID_VALID)
			strings_add(&names, "%s+0x%llx", id, frame->offset);
		else if (frame->ip >> 63)
			stack_names_add_kernel(&printer->names, &frame->ip, 1, &names);
		else
			stack_names_add_user(&printer->names, pid, &frame->ip, 1, &names);
	}
	return names;
}

strings value_name_frames(struct value_printer *printer, const void *frames, bool is_user,
			  pid_t pid)
{
	const uint64_t *addresses = frames;
	strings names = {};
	size_t count = 0;

	if (printer->has_build_ids)
		return name_build_id_frames(printer, frames, pid);
	while (count < printer->stack_size / sizeof(*addresses) && addresses[count])
		count++;
	if (is_user)
		stack_names_add_user(&printer->names, pid, frames, count, &names);
	else
		stack_names_add_kernel(&printer->names, frames, count, &names);
	return names;
}

static strings name_stack(struct value_printer *printer, const struct shape *shape,
			  const void *data, pid_t pid)
{
	bool is_user = shape->kind == SHAPE_USER_STACK;
	int id = (int)shape_read(shape, data);
	AUTO_FREE void *frames = allocate_zeroed(printer->stack_size, 1);
	strings names = {};

	if (id >= 0 &&
	    map_read(is_user ? printer->user_stacks : printer->kernel_stacks, &id, frames))
		return value_name_frames(printer, frames, is_user, pid);
	/* EFAULT: there was no such stack, as with the user stack of a kernel thread. */
	if (id != -EFAULT)
		strings_add(&names, "[lost]");
	return names;
}

static char *get_enumerator_name(const struct shape *shape, uint64_t number)
{
	const struct btf_type *type = shape->type;

	for (int i = 0; i < btf_vlen(type); i++) {
		bool is_wide = btf_is_enum64(type);
		int64_t narrow = shape->is_signed ? (int64_t)btf_enum(type)[i].val
						  : (uint32_t)btf_enum(type)[i].val;
		uint64_t value = is_wide ? (uint64_t)btf_enum64_value(btf_enum64(type) + i)
					 : (uint64_t)narrow;
		uint32_t name = is_wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;

		if (value == number)
			return must(strdup(btf__name_by_offset(shape->btf, name) ?: ""));
	}
	return nullptr;
}

static char *get_user_symbol_name(struct value_printer *printer, uint64_t address, pid_t pid)
{
	AUTO_FREE char *name = user_symbols_name(stack_names_user(&printer->names), pid, address);

	return printer->shows_offsets ? format_string("%s@0x%" PRIx64, name, address)
				      : must(strdup(name));
}

static char *get_kernel_symbol_name(struct value_printer *printer, uint64_t address)
{
	uint64_t offset;

	/* A field may be called `ip` and hold something else, which is then below the kernel. */
	if (!(address >> 63))
		return nullptr;

	const char *symbol = stack_names_kernel_function(&printer->names, address, &offset);
	if (!symbol)
		return format_string("0x%" PRIx64, address);
	return printer->shows_offsets ? format_string("%s+0x%" PRIx64, symbol, offset)
				      : must(strdup(symbol));
}

char *value_get_name(struct value_printer *printer, const struct shape *shape, uint64_t number,
		     pid_t pid)
{
	switch (shape->kind) {
	case SHAPE_ENUM:
		return get_enumerator_name(shape, number);
	case SHAPE_USER_SYMBOL:
		return get_user_symbol_name(printer, number, pid);
	case SHAPE_KERNEL_SYMBOL:
		return get_kernel_symbol_name(printer, number);
	case SHAPE_POINTER:
		return format_string("0x%" PRIx64, number);
	default:
		return nullptr;
	}
}

static void print_float(FILE *out, const struct shape *shape, const void *bytes,
			const char *not_finite)
{
	float single;
	double value = (double)NAN;

	if (shape->size == sizeof(single)) {
		memcpy(&single, bytes, sizeof(single));
		value = (double)single;
	} else if (shape->size == sizeof(value)) {
		memcpy(&value, bytes, sizeof(value));
	}
	if (isfinite(value))
		fprintf(out, "%.*g", shape->size == sizeof(single) ? 7 : 15, value);
	else
		fputs(not_finite, out);
}

static void print_number_like(FILE *out, const struct shape *shape, const void *data,
			      const char *not_finite)
{
	if (shape->kind == SHAPE_FLOAT)
		print_float(out, shape, (const char *)data + shape->bit_offset / 8, not_finite);
	else if (shape->kind == SHAPE_BOOLEAN)
		fputs_unlocked(shape_read(shape, data) ? "true" : "false", out);
	else
		print_integer(out, (unsigned __int128)shape_read(shape, data), shape->is_signed);
}

static bool is_stack(const struct value_printer *printer, const struct shape *shape)
{
	return (shape->kind == SHAPE_KERNEL_STACK || shape->kind == SHAPE_USER_STACK) &&
	       printer->kernel_stacks >= 0;
}

static void print_json(struct value_printer *printer, const char *key, const struct shape *shape,
		       const void *data, pid_t pid)
{
	struct json *json = &printer->run->report.json;
	const char *bytes = (const char *)data + shape->bit_offset / 8;

	if (shape->kind == SHAPE_STRUCT) {
		pid = shape->has_user_addresses ? value_get_owner(shape, bytes, pid) : pid;
		json_begin_object(json, key);
		FOR_EACH (member, shape->members)
			print_json(printer, member->name, member, bytes, pid);
		json_end_object(json);
	} else if (shape->kind == SHAPE_ARRAY) {
		json_begin_array(json, key);
		for (size_t i = 0; i < shape->length; i++)
			print_json(printer, nullptr, shape->members.items,
				   bytes + i * shape->members.items->size, pid);
		json_end_array(json);
	} else if (shape->kind == SHAPE_STRING) {
		json_chars(json, key, bytes, shape->size);
	} else if (is_stack(printer, shape)) {
		AUTO_STRINGS strings frames = name_stack(printer, shape, data, pid);

		json_strings(json, key, &frames);
	} else {
		AUTO_FREE char *word =
			shape->kind == SHAPE_INTEGER
				? nullptr
				: value_get_name(printer, shape, (uint64_t)shape_read(shape, data),
						 pid);

		if (word) {
			json_string(json, key, word);
		} else {
			json_key(json, key);
			print_number_like(json->stream, shape, data, "null");
		}
	}
}

void value_print_json(struct value_printer *printer, const char *key, const struct shape *shape,
		      const void *data)
{
	print_json(printer, key, shape, data, printer->pid);
}

static void print_string(FILE *out, const char *bytes, size_t size)
{
	size_t length = strnlen(bytes, size);
	bool quoted = length == 0 || memchr(bytes, ' ', length);

	fputs_unlocked(quoted ? "\"" : "", out);
	print_printable(out, bytes, length);
	fputs_unlocked(quoted ? "\"" : "", out);
}

static void print_text(struct value_printer *printer, const struct shape *shape, const void *data,
		       pid_t pid, bool is_nested)
{
	FILE *out = printer->run->report.out;
	const char *bytes = (const char *)data + shape->bit_offset / 8;

	if (shape->kind == SHAPE_STRUCT) {
		pid = shape->has_user_addresses ? value_get_owner(shape, bytes, pid) : pid;
		fputs_unlocked(is_nested ? "{" : "", out);
		FOR_EACH (member, shape->members) {
			if (member != shape->members.items)
				putc_unlocked(' ', out);
			fputs_unlocked(member->name, out);
			putc_unlocked('=', out);
			print_text(printer, member, bytes, pid, true);
		}
		fputs_unlocked(is_nested ? "}" : "", out);
	} else if (shape->kind == SHAPE_ARRAY) {
		putc_unlocked('[', out);
		for (size_t i = 0; i < shape->length; i++) {
			fputs_unlocked(i ? " " : "", out);
			print_text(printer, shape->members.items,
				   bytes + i * shape->members.items->size, pid, true);
		}
		putc_unlocked(']', out);
	} else if (shape->kind == SHAPE_STRING) {
		print_string(out, bytes, shape->size);
	} else if (is_stack(printer, shape)) {
		AUTO_STRINGS strings frames = name_stack(printer, shape, data, pid);

		fputs(frames.count ? "(below)" : "(none)", out);
		if (frames.count && printer->frames.count)
			strings_add(&printer->frames, "--");
		FOR_EACH (frame, frames)
			strings_add(&printer->frames, "%s", *frame);
	} else {
		AUTO_FREE char *word =
			shape->kind == SHAPE_INTEGER
				? nullptr
				: value_get_name(printer, shape, (uint64_t)shape_read(shape, data),
						 pid);

		if (word)
			print_string(out, word, strlen(word));
		else
			print_number_like(out, shape, data, "-");
	}
}

void value_print_text(struct value_printer *printer, const struct shape *shape, const void *data)
{
	print_text(printer, shape, data, printer->pid, false);
}

void value_end_line(struct value_printer *printer)
{
	putc_unlocked('\n', printer->run->report.out);
	print_frames(printer->run->report.out, &printer->frames);
	strings_free(&printer->frames);
}
