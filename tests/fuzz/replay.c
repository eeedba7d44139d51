/* Runs a fuzz target on the inputs that are kept for it, as a unit test. */
#include "testing.h"

#include <glob.h>

#include "fuzzing.h"

TEST(kept_inputs_pass)
{
	glob_t inputs;

	assert_int_equal(glob(INPUTS "/*", 0, nullptr, &inputs), 0);
	for (size_t i = 0; i < inputs.gl_pathc; i++) {
		size_t size;
		AUTO_FREE char *data = file_read(inputs.gl_pathv[i], 1 << 20, &size);

		assert_int_equal(LLVMFuzzerTestOneInput((const uint8_t *)data, size), 0);
	}
	globfree(&inputs);
}

RUN_TESTS(CASE(kept_inputs_pass))
