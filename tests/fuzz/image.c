#include "fuzzing.h"

#include "compile/image.h"
#include "probe/prune.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image *image = image_decode(data, size);

	for (size_t i = 0; image && i < image->functions.count; i++) {
		const struct image_function *function = &image->functions.items[i];
		size_t count = function->instruction_count;
		AUTO_FREE struct bpf_insn *code = allocate_zeroed(count, sizeof(*code));

		memcpy(code, function->instructions, count * sizeof(*code));
		assert(prune(code, count) <= count);
	}
	image_free(image);
	return 0;
}
