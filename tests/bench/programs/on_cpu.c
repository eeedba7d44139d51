/* cpudist's job, in source that both hotprobe run and Python BCC take. */
#include <linux/sched.h>

BPF_PERCPU_ARRAY(start_ns, u64, 1);
BPF_HISTOGRAM(durations);

TRACEPOINT_PROBE(sched, sched_switch)
{
	int zero = 0;
	u64 now = bpf_ktime_get_ns(), *since = start_ns.lookup(&zero);

	if (!since)
		return 0;
	if (*since && args->prev_pid)
		durations.atomic_increment(bpf_log2l((now - *since) / 1000));
	*since = now;
	return 0;
}
