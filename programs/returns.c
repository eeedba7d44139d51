/* Counts the calls of functions that have a return probe. Each return takes one off again. */
#include "include/registers.h"

BPF_ARRAY(unreturned, s64, 1);
BPF_HASH(call_counts, u64, u64, 16384);

int count_call(u64 *registers)
{
	u64 function = registers[PROGRAM_COUNTER_INDEX], zero = 0;
	u64 *call_count = call_counts.lookup_or_try_init(&function, &zero);

	if (call_count)
		lock_xadd(call_count, 1);
	unreturned.atomic_increment(0);
	return 0;
}
