/*
 * Where in the kernel tasks leave the CPU, and for how many microseconds in all.
 *
 *   hotprobe run off_cpu_stacks.c -p 185 --duration 10
 */
#include <linux/sched.h>

/* A kstack_t prints as the stack that it is the ID of. */
struct place {
	char comm[TASK_COMM_LEN];
	kstack_t stack;
};

struct absence {
	u64 since_ns;
	struct place place;
};

BPF_STACK_TRACE(stacks, 16384);
BPF_HASH(absent, u32, struct absence);
BPF_HASH(microseconds, struct place, u64);

RAW_TRACEPOINT_PROBE(sched_switch)
{
	struct task_struct *previous = (struct task_struct *)ctx->args[1];
	struct task_struct *next = (struct task_struct *)ctx->args[2];
	u64 ids = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();
	u32 leaving = ids, arriving = next->pid;

	/* One that has exited never comes back, and its entry would stay. */
	if (leaving != 0 && (PID == -1 || ids >> 32 == PID) && !previous->exit_state) {
		struct absence absence;

		/* The verifier wants the padding set too. */
		__builtin_memset(&absence, 0, sizeof(absence));
		absence.since_ns = now;
		absence.place.stack = stacks.get_stackid(ctx, 0);
		bpf_get_current_comm(absence.place.comm, sizeof(absence.place.comm));
		absent.update(&leaving, &absence);
	}

	struct absence *ended = absent.lookup(&arriving);
	if (ended) {
		microseconds.atomic_increment(ended->place, (now - ended->since_ns) / 1000);
		absent.delete(&arriving);
	}
	return 0;
}
