/*
 * The probe that `hotprobe doctor` runs. It counts the doctor's own switches, and those at which
 * the kernel's struct, read with these headers, agrees with what a helper says.
 */
#include "include/kernel.h"

#include "include/task.h"

BPF_ARRAY(switches, u64, 2);

int count_switch(struct bpf_raw_tracepoint_args *ctx)
{
	u64 comm[2];

	read_comm(CURRENT_TASK, (char *)comm);
	if (comm[0] != DOCTOR_COMM)
		return 0;
	switches.increment(0);
#ifndef HOTPROBE_NO_KERNEL_TYPES
	if (kernel_id(TASK_ARGUMENT(ctx, 1), true) == kernel_id(CURRENT_TASK, true))
		switches.increment(1);
#endif
	return 0;
}
