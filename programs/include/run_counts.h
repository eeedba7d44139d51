/* How often each sampling function has run. Its events' counts give how often it was due. */
#pragma once

BPF_PERCPU_ARRAY(run_counts, u64, 1);

/* Call it before any filter. The kernel lets no sample interrupt another on its CPU. */
static void count_run(int function_index)
{
	u64 *count = run_counts.lookup(&function_index);

	if (count)
		++*count;
}
