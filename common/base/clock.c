#include "base/clock.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

uint64_t monotonic_offset_ns;

void clock_leave_time_namespace(void)
{
	AUTO_FREE char *offsets = file_read_text("/proc/self/timens_offsets");
	const char *seconds = offsets ? text_after(offsets, "monotonic") : nullptr;
	char *nanoseconds;

	if (!seconds)
		return;
	monotonic_offset_ns = (uint64_t)strtoll(seconds, &nanoseconds, 10) * SECOND;
	monotonic_offset_ns += strtoull(nanoseconds, nullptr, 10);
}
