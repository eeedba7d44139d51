#include "compile/image.h"

#include <string.h>

#include "compile/codec.h"
#include "compile/parameters.h"

static void encode_map(FILE *stream, const struct image_map *map)
{
	encode_string(stream, map->name);
	encode_number(stream, map->type);
	encode_number(stream, map->key_size);
	encode_number(stream, map->value_size);
	encode_number(stream, map->max_entries);
	encode_number(stream, map->flags);
	encode_number(stream, map->role);
	encode_number(stream, map->scale);
	encode_number(stream, map->slot_offset);
	encode_number(stream, map->has_trailers);
	encode_string(stream, map->pin_path ?: "");
	encode_string(stream, map->inner_name ?: "");
	encode_bytes(stream, map->data, map->data ? map->value_size : 0);
}

void image_encode(const struct image *image, FILE *stream)
{
	encode_string(stream, image->license);
	encode_bytes(stream, image->btf, image->btf_size);
	encode_number(stream, image->maps.count);
	FOR_EACH (map, image->maps)
		encode_map(stream, map);
	encode_number(stream, image->functions.count);
	FOR_EACH (function, image->functions) {
		encode_string(stream, function->name);
		encode_bytes(stream, function->instructions,
			     function->instruction_count * sizeof(*function->instructions));
		encode_bytes(stream, function->lines,
			     function->line_count * sizeof(*function->lines));
	}
	encode_number(stream, image->events.count);
	FOR_EACH (event, image->events) {
		encode_number(stream, event->map_index);
		encode_number(stream, event->type_id);
		encode_number(stream, event->size);
	}
	encode_number(stream, image->variables.count);
	FOR_EACH (variable, image->variables) {
		encode_string(stream, variable->name);
		encode_number(stream, variable->map_index);
		encode_number(stream, variable->offset);
		encode_number(stream, variable->type_id);
	}
	encode_number(stream, image->entries.count);
	FOR_EACH (entry, image->entries) {
		encode_number(stream, entry->map_index);
		encode_number(stream, entry->key);
		encode_string(stream, entry->target);
	}
	encode_number(stream, image->formats.count);
	FOR_EACH (format, image->formats)
		encode_string(stream, *format);
}

static const char *decode_optional_string(struct decoder *decoder)
{
	const char *string = decode_string(decoder);

	return *string ? string : nullptr;
}

static void decode_map(struct decoder *decoder, struct image_map *map)
{
	size_t data_size;

	map->name = decode_string(decoder);
	map->type = decode_u32(decoder);
	map->key_size = decode_u32(decoder);
	map->value_size = decode_u32(decoder);
	map->max_entries = decode_u32(decoder);
	map->flags = decode_u32(decoder);
	map->role = decode_u32(decoder);
	map->scale = decode_u32(decoder);
	map->slot_offset = decode_u32(decoder);
	map->has_trailers = decode_number(decoder);
	map->pin_path = decode_optional_string(decoder);
	map->inner_name = decode_optional_string(decoder);
	map->data = decode_bytes(decoder, &data_size);
	if (!data_size)
		map->data = nullptr;
	decoder->failed |= data_size && data_size != map->value_size;
}

static uint32_t decode_map_index(struct decoder *decoder, const struct image *image)
{
	uint32_t index = decode_u32(decoder);

	decoder->failed |= index >= image->maps.count;
	return index;
}

static bool references_are_valid(const struct image_function *function, size_t map_count)
{
	for (size_t i = 0; i < function->instruction_count; i++) {
		const struct bpf_insn *load = &function->instructions[i];

		if (instruction_refers_to_subprogram(load) &&
		    i + 1 + (size_t)load->imm >= function->instruction_count)
			return false;
		if (!instruction_is_wide_load(load))
			continue;
		if (++i == function->instruction_count)
			return false;
		if (instruction_refers_to_map(load) && (uint32_t)load->imm >= map_count)
			return false;
		if (load->src_reg == PARAMETER_SOURCE_REGISTER &&
		    (uint32_t)load->imm >= PARAMETERS_LIMIT)
			return false;
	}
	return true;
}

static void decode_function(struct decoder *decoder, struct image_function *function,
			    size_t map_count)
{
	size_t size;

	function->name = decode_string(decoder);
	function->instructions = decode_bytes(decoder, &size);
	function->instruction_count = size / sizeof(*function->instructions);
	function->lines = decode_bytes(decoder, &size);
	function->line_count = size / sizeof(*function->lines);
	decoder->failed |= !references_are_valid(function, map_count);
}

#define FOR_EACH_ENCODED(decoder) \
	for (uint64_t left = decode_number(decoder); left && !(decoder)->failed; left--)

static void decode_annotations(struct decoder *decoder, struct image *image)
{
	FOR_EACH_ENCODED (decoder) {
		struct image_event *event = APPEND(image->events, (struct image_event){});

		event->map_index = decode_map_index(decoder, image);
		event->type_id = decode_u32(decoder);
		event->size = decode_u32(decoder);
	}
	FOR_EACH_ENCODED (decoder) {
		struct image_variable *variable =
			APPEND(image->variables, (struct image_variable){ decode_string(decoder) });

		variable->map_index = decode_map_index(decoder, image);
		variable->offset = decode_u32(decoder);
		variable->type_id = decode_u32(decoder);
	}
	FOR_EACH_ENCODED (decoder) {
		struct image_entry *entry = APPEND(image->entries, (struct image_entry){});

		entry->map_index = decode_map_index(decoder, image);
		entry->key = decode_number(decoder);
		entry->target = decode_string(decoder);
	}
	FOR_EACH_ENCODED (decoder)
		APPEND(image->formats, decode_string(decoder));
}

struct image *image_decode(const void *bytes, size_t size)
{
	struct image *image = NEW(struct image);

	image->storage = memcpy(allocate_zeroed(size, 1), bytes, size);

	struct decoder decoder = { .next = image->storage, .left = size };
	image->license = decode_string(&decoder);
	image->btf = decode_bytes(&decoder, &image->btf_size);
	FOR_EACH_ENCODED (&decoder)
		decode_map(&decoder, APPEND(image->maps, (struct image_map){}));
	FOR_EACH_ENCODED (&decoder) {
		decode_function(&decoder, APPEND(image->functions, (struct image_function){}),
				image->maps.count);
	}
	decode_annotations(&decoder, image);

	if (decoder.failed || decoder.left) {
		error_set("the compiled program is damaged");
		image_free(image);
		return nullptr;
	}
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	free(image->maps.items);
	free(image->functions.items);
	free(image->events.items);
	free(image->variables.items);
	free(image->entries.items);
	free(image->formats.items);
	free(image->storage);
	free(image);
}

struct image_map *image_find_map(const struct image *image, const char *name)
{
	FOR_EACH (map, image->maps) {
		if (strcmp(map->name, name) == 0)
			return map;
	}
	return nullptr;
}

const struct image_function *image_find_function(const struct image *image, const char *name)
{
	FOR_EACH (function, image->functions) {
		if (strcmp(function->name, name) == 0)
			return function;
	}
	return nullptr;
}

bool map_is_array(const struct image_map *map)
{
	return map->type == BPF_MAP_TYPE_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_ARRAY;
}

bool map_is_per_cpu(const struct image_map *map)
{
	return map->type == BPF_MAP_TYPE_PERCPU_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_HASH ||
	       map->type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

bool map_is_lru(const struct image_map *map)
{
	return map->type == BPF_MAP_TYPE_LRU_HASH || map->type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

bool map_is_hash_or_array(const struct image_map *map)
{
	return map_is_array(map) || map_is_lru(map) || map->type == BPF_MAP_TYPE_HASH ||
	       map->type == BPF_MAP_TYPE_PERCPU_HASH;
}
