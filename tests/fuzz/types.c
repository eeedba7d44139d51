#include "fuzzing.h"

#include "hotprobe/run/value.h"

#define LARGEST_VALUE 65536

/* The input is BTF, and its bytes are also the value that is printed. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct btf *btf = btf__new(data, (uint32_t)size);
	AUTO_FCLOSE FILE *sink = open_sink();
	struct run run = { .report = { .out = sink, .json.stream = sink } };
	struct value_printer printer = { &run, .names.kernel_tried = true, .kernel_stacks = -1,
					 .user_stacks = -1 };
	struct shape shape;

	if (shape_of_member(&shape, btf, "____btf_map_hash", "value") &&
	    shape.size <= LARGEST_VALUE) {
		AUTO_FREE char *value = allocate_zeroed(shape.size, 1);
		AUTO_FREE char *sum = allocate_zeroed(shape.size, 1);

		memcpy(value, data, MIN(size, shape.size));
		shape_add(&shape, sum, value);
		value_print_json(&printer, nullptr, &shape, sum);
		value_print_text(&printer, &shape, value);
	}
	shape_release(&shape);
	stack_names_release(&printer.names);
	btf__free(btf);
	return 0;
}
