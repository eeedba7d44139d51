#include "chart.h"

#include <inttypes.h>
#include <string.h>

#include "report/histogram.h"

constexpr int LOG2_ROWS = 64;
constexpr int BAR_WIDTH = 40;

struct chart {
	struct value_printer *printer;
	const struct snapshot *snapshot;
	const struct shape *slot, *value;
	/* The key without its slot. It borrows the members. */
	struct shape section;
};

static int compare_sections(const struct chart *chart, const struct snapshot_entry *a,
			    const struct snapshot_entry *b)
{
	const char *key_a = snapshot_key(chart->snapshot, a),
		   *key_b = snapshot_key(chart->snapshot, b);
	int order = 0;

	for (size_t i = 0; !order && i < chart->section.members.count; i++) {
		const struct shape *member = &chart->section.members.items[i];
		size_t offset = member->bit_offset / 8;

		if (member->kind == SHAPE_STRING)
			order = strncmp(key_a + offset, key_b + offset, member->size);
		else if (member->kind == SHAPE_ARRAY || member->kind == SHAPE_STRUCT)
			order = memcmp(key_a + offset, key_b + offset, member->size);
		else
			order = COMPARE(shape_read(member, key_a), shape_read(member, key_b));
	}
	return order;
}

static int compare_entries(const void *left, const void *right, void *chart)
{
	const struct snapshot_entry *a = left, *b = right;

	return compare_sections(chart, a, b) ?: COMPARE(a->order, b->order);
}

static uint64_t count_of(const struct chart *chart, const struct snapshot_entry *entry)
{
	return (uint64_t)shape_read(chart->value, snapshot_value(chart->snapshot, entry));
}

static void print_linear(const struct chart *chart, const struct snapshot_entry *first,
			 const struct snapshot_entry *end)
{
	FILE *out = chart->printer->run->report.out;
	uint64_t largest = 0;

	for (const struct snapshot_entry *entry = first; entry < end; entry++)
		largest = MAX(largest, count_of(chart, entry));
	fprintf(out, "%24s : count     distribution\n", "value");
	for (const struct snapshot_entry *entry = first; entry < end; entry++) {
		if (count_of(chart, entry) == 0)
			continue;
		fprintf(out, "%24" PRId64 " : %-8" PRIu64 " |", entry->order,
			count_of(chart, entry));
		print_bar(out, count_of(chart, entry), largest, BAR_WIDTH, '*');
		fputs("|\n", out);
	}
}

static void print_section(const struct chart *chart, const struct snapshot_entry *first,
			  const struct snapshot_entry *end, enum histogram_scale scale)
{
	FILE *out = chart->printer->run->report.out;
	uint64_t rows[LOG2_ROWS] = {};
	int64_t shift = scale == SCALE_LOG2_FROM_1;

	if (chart->section.members.count) {
		fputc('\n', out);
		value_print_text(chart->printer, &chart->section,
				 snapshot_key(chart->snapshot, first));
		value_end_line(chart->printer);
	}
	for (const struct snapshot_entry *entry = first; entry < end; entry++) {
		/* Such a slot did not come from a logarithm. */
		if (count_of(chart, entry) &&
		    (entry->order < shift || entry->order >= LOG2_ROWS + shift))
			scale = SCALE_LINEAR;
		else if (count_of(chart, entry))
			rows[entry->order - shift] += count_of(chart, entry);
	}
	if (scale == SCALE_LINEAR)
		print_linear(chart, first, end);
	else
		histogram_print_log2(out, "value", rows, LOG2_ROWS);
}

static const struct shape *find_slot(const struct shape *key, const struct image_map *map)
{
	const struct shape *slot = shape_member(key, "slot");

	if (key->kind != SHAPE_STRUCT || !key->members.count)
		return key;
	FOR_EACH (member, key->members) {
		if (!slot && member->bit_offset == (size_t)map->slot_offset * 8)
			slot = member;
	}
	return slot ?: &key->members.items[key->members.count - 1];
}

bool chart_print(struct value_printer *printer, struct snapshot *snapshot, const struct shape *key,
		 const struct shape *value, const struct image_map *map)
{
	struct chart chart = { printer, snapshot, find_slot(key, map), value, { SHAPE_STRUCT } };
	bool has_scale = map->slot_offset == SLOT_OFFSET_UNKNOWN ||
			 chart.slot->bit_offset == (size_t)map->slot_offset * 8;

	if (chart.slot->kind != SHAPE_INTEGER || value->kind != SHAPE_INTEGER ||
	    snapshot->entries.count == 0)
		return false;
	FOR_EACH (member, key->members) {
		if (member != chart.slot)
			APPEND(chart.section.members, *member);
	}
	chart.section.has_user_addresses = key->has_user_addresses;

	struct snapshot_entry *first = snapshot->entries.items,
			      *end = first + snapshot->entries.count;
	FOR_EACH (entry, snapshot->entries)
		entry->order = (int64_t)shape_read(chart.slot, snapshot_key(snapshot, entry));
	qsort_r(first, snapshot->entries.count, sizeof(*first), compare_entries, &chart);
	for (struct snapshot_entry *next = first + 1; first < end; next++) {
		if (next == end || compare_sections(&chart, first, next) != 0) {
			print_section(&chart, first, next, has_scale ? map->scale : SCALE_LINEAR);
			first = next;
		}
	}
	free(chart.section.members.items);
	return true;
}
