#include "tables.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "probe/map.h"

#include "chart.h"
#include "globals.h"
#include "symbol_keys.h"

struct table {
	const struct image_map *map;
	size_t index;
	struct shape key, value;
	/* For an LRU map. */
	uint64_t inserted_count, cleared_count, evicted_count;
};

struct tables {
	struct probe *probe;
	const struct btf *btf;
	int lru_counts; /* -1 if there is no LRU map */
	struct value_printer *printer;
	struct wrapper *wrapper;
	const struct clearing *clearing;
	size_t stack_maps[2]; /* how many there are of the kernel, and of users */
	/* Stack traces are listed by themselves only if no field shows them. */
	bool lists_stacks;
	ARRAY_OF(struct table) all;
};

static bool is_output(const struct image_map *map)
{
	return map->type == BPF_MAP_TYPE_RINGBUF || map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

static bool has_printable_entries(const struct image_map *map)
{
	return map->type != BPF_MAP_TYPE_PROG_ARRAY && !map->inner_name &&
	       !map_is_local_storage(map);
}

static bool is_inner_map(const struct image *image, const struct image_map *map)
{
	FOR_EACH (entry, image->entries) {
		if (strcmp(entry->target, map->name) == 0)
			return true;
	}
	return false;
}

/* A pinned map or an inner one is also reached in ways that cannot be switched to a twin. */
static bool should_clear(const struct tables *tables, const struct image_map *map)
{
	return tables->clearing->is_on && map_is_hash_or_array(map) &&
	       (map->role == MAP_ROLE_OUTPUT || map->role == MAP_ROLE_SUM) && !map->pin_path &&
	       !is_inner_map(probe_image(tables->probe), map) &&
	       !strings_contain(&tables->clearing->kept, map->name);
}

[[nodiscard]] static bool open_lru_counts(struct tables *tables)
{
	uint32_t count = 2 * (uint32_t)probe_image(tables->probe)->maps.count;

	tables->lru_counts = probe_map(
		tables->probe, &(struct map_shape){ "hotprobe_lru_counts", BPF_MAP_TYPE_ARRAY,
						    sizeof(int), sizeof(uint64_t), count });
	return tables->lru_counts >= 0;
}

[[nodiscard]] static bool describe(struct table *table, const struct btf *btf)
{
	AUTO_FREE char *tag = format_string("____btf_map_%s", table->map->name);

	/* A queue has no key; its entries are numbered. */
	table->key = (struct shape){ SHAPE_INTEGER, "", .size = sizeof(uint32_t) };
	return ((!table->map->key_size || shape_of_member(&table->key, btf, tag, "key")) &&
		shape_of_member(&table->value, btf, tag, "value")) ||
	       fail("cannot print the map '%s': %s", table->map->name, error_message());
}

[[nodiscard]] static bool note_stack_map(struct tables *tables, const struct image_map *map,
					 int descriptor)
{
	struct value_printer *printer = tables->printer;
	bool is_users = *map->name == 'u' || strstr(map->name, "user");

	if (printer->stack_size && printer->stack_size != map->value_size)
		return fail(
			"the map '%s' holds stacks of another depth or kind than the one before it",
			map->name);
	if (printer->kernel_stacks < 0 || !is_users)
		printer->kernel_stacks = descriptor;
	if (printer->user_stacks < 0 || is_users)
		printer->user_stacks = descriptor;
	printer->stack_size = map->value_size;
	printer->has_build_ids = map->flags & BPF_F_STACK_BUILD_ID;
	tables->stack_maps[is_users]++;
	return true;
}

[[nodiscard]] static bool add(struct tables *tables, size_t index)
{
	const struct image_map *map = &probe_image(tables->probe)->maps.items[index];
	int descriptor = probe_map_at(tables->probe, index);

	if (descriptor < 0 || !has_printable_entries(map))
		return descriptor >= 0;
	if (!describe(APPEND(tables->all, (struct table){ map, index }), tables->btf) ||
	    (map_is_lru(map) && !open_lru_counts(tables)))
		return false;
	if (map->type == BPF_MAP_TYPE_STACK_TRACE)
		return note_stack_map(tables, map, descriptor);
	return !should_clear(tables, map) || wrapper_add_twin(tables->wrapper, index);
}

static bool any_contains(const struct tables *tables, enum shape_kind kind)
{
	FOR_EACH (table, tables->all) {
		if (shape_contains(&table->key, kind) || shape_contains(&table->value, kind))
			return true;
	}
	return false;
}

struct tables *tables_open(struct probe *probe, const struct btf *btf,
			   struct value_printer *printer, struct wrapper *wrapper,
			   const struct clearing *clearing)
{
	struct tables *tables = NEW(struct tables);
	const struct image *image = probe_image(probe);

	*tables = (struct tables){ probe, btf, -1, printer, wrapper, clearing };
	for (size_t i = 0; i < image->maps.count; i++) {
		const struct image_map *map = &image->maps.items[i];

		if (!is_output(map) && map->role != MAP_ROLE_DATA &&
		    !text_starts_with(map->name, "hotprobe_") && !add(tables, i)) {
			tables_free(tables);
			return nullptr;
		}
	}
	tables->lists_stacks = !any_contains(tables, SHAPE_KERNEL_STACK) &&
			       !any_contains(tables, SHAPE_USER_STACK);
	if (tables->lists_stacks || MAX(tables->stack_maps[0], tables->stack_maps[1]) <= 1)
		return tables;
	error_set(
		"a stack's ID does not tell its map: keep one map, or name the second user_stacks");
	tables_free(tables);
	return nullptr;
}

void tables_free(struct tables *tables)
{
	if (!tables)
		return;
	FOR_EACH (table, tables->all) {
		shape_release(&table->key);
		shape_release(&table->value);
	}
	free(tables->all.items);
	free(tables);
}

bool tables_have_user_addresses(const struct tables *tables)
{
	return any_contains(tables, SHAPE_USER_STACK) || any_contains(tables, SHAPE_USER_SYMBOL);
}

static strings name_stack_entry(struct value_printer *printer, const void *value)
{
	AUTO_FREE uint64_t *frames =
		memcpy(allocate_zeroed(printer->stack_size, 1), value, printer->stack_size);

	return value_name_frames(printer, frames, !(frames[0] >> 63), printer->pid);
}

static bool is_spared(const struct tables *tables, const struct table *table)
{
	return tables->clearing->is_on && table->map->key_size &&
	       wrapper_idle_twin(tables->wrapper, table->index) < 0;
}

static void print_json(const struct tables *tables, const struct table *table,
		       const struct snapshot *snapshot)
{
	struct value_printer *printer = tables->printer;
	struct json *json = &printer->run->report.json;

	report_begin_record(&printer->run->report, "map", monotonic_ns());
	json_string(json, "name", table->map->name);
	if (tables->clearing->is_on)
		json_bool(json, "cleared", !is_spared(tables, table));
	json_begin_array(json, "entries");
	FOR_EACH (entry, snapshot->entries) {
		const char *value = snapshot_value(snapshot, entry);

		if (table->map->scale != SCALE_NONE && bytes_are_zero(value, snapshot->value_size))
			continue;
		json_begin_object(json, nullptr);
		value_print_json(printer, "key", &table->key, snapshot_key(snapshot, entry));
		if (table->map->type == BPF_MAP_TYPE_STACK_TRACE) {
			AUTO_STRINGS strings frames = name_stack_entry(printer, value);

			json_strings(json, "value", &frames);
		} else {
			value_print_json(printer, "value", &table->value, value);
		}
		json_end_object(json);
	}
	json_end_array(json);
	json_end_record(json);
}

static void print_text(const struct tables *tables, const struct table *table,
		       struct snapshot *snapshot)
{
	struct value_printer *printer = tables->printer;
	FILE *out = printer->run->report.out;

	fprintf(out, "\n%s%s:%s\n", table->map->name,
		is_spared(tables, table) ? " (not cleared)" : "",
		snapshot->entries.count ? "" : " empty");
	if (table->map->scale != SCALE_NONE &&
	    chart_print(printer, snapshot, &table->key, &table->value, table->map))
		return;
	FOR_EACH (entry, snapshot->entries) {
		fputs_unlocked("  ", out);
		value_print_text(printer, &table->key, snapshot_key(snapshot, entry));
		fputs_unlocked(": ", out);
		if (table->map->type == BPF_MAP_TYPE_STACK_TRACE)
			printer->frames =
				name_stack_entry(printer, snapshot_value(snapshot, entry));
		else
			value_print_text(printer, &table->value, snapshot_value(snapshot, entry));
		value_end_line(printer);
	}
}

/*
 * An entry that was inserted, and is neither deleted, cleared nor present, was evicted. Insertions
 * are read before the entries and deletions after, so the count is never too high while probes run.
 */
[[nodiscard]] static bool count_evictions(const struct tables *tables, struct table *table,
					  size_t entry_count, bool is_cleared)
{
	uint64_t deleted_count;

	if (!map_read(tables->lru_counts, &(int){ 2 * (int)table->index + 1 }, &deleted_count))
		return false;

	uint64_t explained_count = deleted_count + table->cleared_count + entry_count;
	table->cleared_count += is_cleared ? entry_count : 0;
	table->evicted_count =
		MAX(table->evicted_count,
		    table->inserted_count - MIN(table->inserted_count, explained_count));
	return true;
}

[[nodiscard]] static bool store_evicted_count(const struct tables *tables)
{
	const struct image *image = probe_image(tables->probe);
	const struct image_map *losses = image_find_map(image, "hotprobe_losses");
	int descriptor = probe_map_at(tables->probe, (size_t)(losses - image->maps.items));
	uint64_t total = 0;

	FOR_EACH (table, tables->all)
		total += table->evicted_count;
	return descriptor >= 0 && map_write(descriptor, &(int){ LOSS_EVICTED }, &total);
}

[[nodiscard]] static bool print_table(const struct tables *tables, struct table *table)
{
	const struct image_map *map = table->map;
	int idle_twin = wrapper_idle_twin(tables->wrapper, table->index);
	struct snapshot snapshot;
	bool taken = snapshot_take(&snapshot, map,
				   idle_twin >= 0 ? idle_twin
						  : probe_map_at(tables->probe, table->index),
				   &table->value, idle_twin >= 0);

	if (taken && map_is_lru(map))
		taken = count_evictions(tables, table, snapshot.entries.count, idle_twin >= 0);
	if (taken && map->role == MAP_ROLE_SUM)
		symbol_keys_merge(tables->printer, &snapshot, &table->key, &table->value);
	else if (taken)
		tables->printer->shows_offsets =
			symbol_keys_merge(tables->printer, &snapshot, &table->key, nullptr);
	if (taken && map->key_size && !map_is_array(map) && map->scale == SCALE_NONE)
		snapshot_sort_by_value(&snapshot, &table->value);
	if (taken && tables->printer->run->report.as_json)
		print_json(tables, table, &snapshot);
	else if (taken)
		print_text(tables, table, &snapshot);
	tables->printer->shows_offsets = false;
	snapshot_release(&snapshot);
	return taken;
}

bool tables_print(struct tables *tables)
{
	FOR_EACH (table, tables->all) {
		if (map_is_lru(table->map) &&
		    !map_read(tables->lru_counts, &(int){ 2 * (int)table->index },
			      &table->inserted_count))
			return false;
	}
	if (!wrapper_switch(tables->wrapper))
		return false;
	FOR_EACH (table, tables->all) {
		if ((table->map->type != BPF_MAP_TYPE_STACK_TRACE || tables->lists_stacks) &&
		    !print_table(tables, table))
			return false;
	}
	return (tables->lru_counts < 0 || store_evicted_count(tables)) &&
	       globals_print(tables->probe, tables->btf, tables->printer, tables->clearing->is_on);
}
