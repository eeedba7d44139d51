#include "globals.h"

#include "base/clock.h"
#include "probe/map.h"

#define GLOBALS_NAME "globals"

static void print_value(struct value_printer *printer, const char *name, const struct shape *shape,
			const void *data)
{
	struct report *report = &printer->run->report;

	if (report->as_json) {
		json_begin_object(&report->json, nullptr);
		json_string(&report->json, "key", name);
		value_print_json(printer, "value", shape, data);
		json_end_object(&report->json);
	} else {
		fprintf(report->out, "  %s: ", name);
		value_print_text(printer, shape, data);
		value_end_line(printer);
	}
}

[[nodiscard]] static bool print_variable(struct probe *probe, const struct btf *btf,
					 struct value_printer *printer,
					 const struct image_variable *variable)
{
	uint32_t section_size = probe_image(probe)->maps.items[variable->map_index].value_size;
	AUTO_FREE char *section = allocate_zeroed(section_size, 1);
	int map = probe_map_at(probe, variable->map_index);
	struct shape shape = {};
	bool is_read = map >= 0 && map_read(map, &(int){ 0 }, section) &&
		       shape_of_type(&shape, btf, variable->type_id) &&
		       (variable->offset + shape.size <= section_size ||
			fail("it lies outside its section"));

	if (is_read)
		print_value(printer, variable->name, &shape, section + variable->offset);
	shape_release(&shape);
	return is_read ||
	       fail("cannot print the variable '%s': %s", variable->name, error_message());
}

bool globals_print(struct probe *probe, const struct btf *btf, struct value_printer *printer,
		   bool is_clearing)
{
	struct report *report = &printer->run->report;
	bool is_printed = true;

	if (!probe_image(probe)->variables.count)
		return true;
	if (report->as_json) {
		report_begin_record(report, "map", monotonic_ns());
		json_string(&report->json, "name", GLOBALS_NAME);
		if (is_clearing)
			json_bool(&report->json, "cleared", false);
		json_begin_array(&report->json, "entries");
	} else {
		fprintf(report->out, "\n" GLOBALS_NAME "%s:\n",
			is_clearing ? " (not cleared)" : "");
	}
	FOR_EACH (variable, probe_image(probe)->variables)
		is_printed = is_printed && print_variable(probe, btf, printer, variable);
	if (report->as_json) {
		json_end_array(&report->json);
		json_end_record(&report->json);
	}
	return is_printed;
}
