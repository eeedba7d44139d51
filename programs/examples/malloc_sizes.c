/*
 * How many bytes a process asks malloc() for at a time.
 *
 *   hotprobe run malloc_sizes.c -p 185
 *
 * A uprobe stops every process that runs the function, whichever PID it then counts.
 */
// attach: on_malloc=uprobe:libc:malloc
#include <uapi/linux/ptrace.h>

BPF_HISTOGRAM(bytes);

int on_malloc(struct pt_regs *ctx, size_t size)
{
	if (PID == -1 || bpf_get_current_pid_tgid() >> 32 == PID)
		bytes.atomic_increment(bpf_log2l(size));
	return 0;
}
