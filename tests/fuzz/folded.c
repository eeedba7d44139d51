#include "fuzzing.h"

#include "base/file.h"
#include "report/flame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int input = file_in_memory(data, size);
	AUTO_FREE char *svg = nullptr;
	struct folded folded = {};

	if (folded_read(&folded, &(struct folded_input){ input, "input" })) {
		FILE *stream = must(open_memstream(&svg, &size));

		folded_sort(&folded);
		flame_draw(
			&folded,
			&(struct flame_style){ "title", .differential = folded.stacks.count % 2 },
			stream);
		fclose(stream);
		for (size_t i = 0; i < size; i++)
			assert((unsigned char)svg[i] >= ' ' || svg[i] == '\n');
		assert(!strstr(svg, "=\"nan") && !strstr(svg, "=\"-nan") && !strstr(svg, "=\"inf"));
	}
	folded_release(&folded);
	return 0;
}
