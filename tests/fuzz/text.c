/* All that reads probe text before the compiler does. */
#include "fuzzing.h"

#include "compile/preamble.h"
#include "compile/source.h"

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

static void visit(const char *category, const char *name, void *context)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = text_of(data, size);
	AUTO_FCLOSE FILE *sink = open_sink();
	struct preamble preamble = preamble_split(text);

	assert(count_lines(preamble.rest) == count_lines(text));
	preamble_release(&preamble);
	source_write_numbered("text", text, true, sink);
	source_visit_tracepoints(text, visit, nullptr);
	return 0;
}
