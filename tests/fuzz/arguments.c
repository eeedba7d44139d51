/* Attach specs, CPU lists, times and sizes. */
#include "fuzzing.h"

#include "attach/attachment.h"
#include "base/parse.h"
#include "system/cpus.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = text_of(data, size);
	struct attachment attachment;
	struct cpus cpus, again;
	uint64_t value;

	if (attachment_parse(text, &attachment) || attachment_from_name(text, &attachment))
		attachment_release(&attachment);
	if (cpus_parse(text, &cpus)) {
		AUTO_FREE char *printed = cpus_format(&cpus);

		assert(cpus_parse(printed, &again) && memcmp(&cpus, &again, sizeof(cpus)) == 0);
	}
	assert(!parse_duration(text, &value) || value <= INT64_MAX);
	assert(!parse_size(text, &value) || value <= INT64_MAX);
	return 0;
}
