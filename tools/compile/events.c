#include "events.h"

#include <string.h>

#include "maps.h"

/* As much as the buffers of a perf output have in all. */
constexpr uint32_t CONVERTED_RING_SIZE = 16 << 20;
/* With a trailer, a record of variable size can take this many times its size. */
constexpr uint32_t SIZE_CLASS_RATIO = 4;
constexpr unsigned VARIABLE_TYPE_OPERAND = 3;

/* A call of hotprobe_query_event(map, example, size). */
struct site {
	llvm_value *query;
	llvm_value *example; /* a global variable of the record's type, or NULL */
	int64_t map_index, size;
	size_t event_index;
};

typedef ARRAY_OF(struct site) sites;

static llvm_value *get_example(llvm_value *argument)
{
	return LLVMIsAGlobalVariable(ir_get_object(argument));
}

static llvm_value *get_debug_type(llvm_value *example)
{
	size_t count = 0;
	AUTO_FREE llvm_metadata_entries *entries =
		example ? LLVMGlobalCopyAllMetadata(example, &count) : nullptr;

	if (!count)
		return example;

	llvm_metadata *variable = LLVMDIGlobalVariableExpressionGetVariable(
		LLVMValueMetadataEntriesGetMetadata(entries, 0));
	return LLVMGetOperand(
		LLVMMetadataAsValue(LLVMGetModuleContext(LLVMGetGlobalParent(example)), variable),
		VARIABLE_TYPE_OPERAND);
}

static void type_reservation(sites *all, llvm_value *reservation, llvm_value *example)
{
	AUTO_FREE_ARRAY ir_values queries = ir_get_origins(LLVMGetOperand(reservation, 1));

	FOR_EACH (site, *all) {
		if (ir_values_contain(&queries, site->query))
			site->example = example;
	}
}

/* A reservation has the type of the pointer that is submitted. */
static void type_reservations(const struct unit *unit, sites *all)
{
	AUTO_FREE_ARRAY ir_values submissions = ir_get_calls(unit->ir, "hotprobe_mark_submission");

	FOR_EACH (submission, submissions) {
		AUTO_FREE_ARRAY ir_values origins = ir_get_origins(LLVMGetOperand(*submission, 0));

		FOR_EACH (origin, origins) {
			if (strcmp(ir_get_callee_name(*origin), "hotprobe_mark_reservation") == 0)
				type_reservation(all, *origin,
						 get_example(LLVMGetOperand(*submission, 1)));
		}
	}
}

/* Makes the code generator describe the variable in BTF, although nothing uses it. */
static void export_example(llvm_value *example, size_t event_index)
{
	AUTO_FREE char *name = format_string(EVENT_VARIABLE_PREFIX "%zu", event_index);

	LLVMSetValueName2(example, name, strlen(name));
	LLVMSetLinkage(example, LLVM_EXTERNAL_LINKAGE);
	LLVMSetSection(example, "hotprobe_events");
}

static void add_event(struct unit *unit, const sites *all, struct site *site)
{
	struct image_map *map = &unit->image.maps.items[site->map_index];
	/* The kernel pads a perf record, so only a constant size tells where it ends. */
	bool is_padded = map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY;

	map->has_trailers |= is_padded && !site->size;
	for (const struct site *other = all->items; other < site; other++) {
		if (other->map_index != site->map_index)
			continue;

		bool has_same_type =
			get_debug_type(other->example) == get_debug_type(site->example);
		map->has_trailers |= !has_same_type || (is_padded && other->size != site->size);
		if (has_same_type) {
			site->event_index = other->event_index;
			return;
		}
	}
	site->event_index = unit->image.events.count;
	APPEND(unit->image.events,
	       (struct image_event){ (uint32_t)site->map_index, .size = (uint32_t)site->size });
	if (site->example)
		export_example(site->example, site->event_index);
}

void events_resolve(struct unit *unit)
{
	AUTO_FREE_ARRAY ir_values queries = ir_get_calls(unit->ir, "hotprobe_query_event");
	AUTO_FREE_ARRAY sites all = {};

	FOR_EACH (query, queries) {
		struct site site = { *query, get_example(LLVMGetOperand(*query, 1)),
				     maps_get_index(unit, LLVMGetOperand(*query, 0)) };

		if (!ir_get_constant(LLVMGetOperand(*query, 2), &site.size))
			site.size = 0;
		APPEND(all, site);
	}
	type_reservations(unit, &all);
	FOR_EACH (site, all) {
		if (site->map_index >= 0)
			add_event(unit, &all, site);
	}
	FOR_EACH (site, all) {
		bool has_trailer = site->map_index >= 0 &&
				   unit->image.maps.items[site->map_index].has_trailers;

		ir_replace(site->query,
			   LLVMConstInt(LLVMTypeOf(site->query),
					has_trailer ? site->event_index + 1 : 0, false));
	}
	FOR_EACH (map, unit->image.maps) {
		if (map->has_trailers && map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
			*map = (struct image_map){ map->name, BPF_MAP_TYPE_RINGBUF,
						   .max_entries = CONVERTED_RING_SIZE,
						   .has_trailers = true };
		else if (map->has_trailers && map->max_entries <= CONVERTED_RING_SIZE)
			map->max_entries *= SIZE_CLASS_RATIO;
	}
}
