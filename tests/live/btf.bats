# What a program gets from the kernel's BTF, without headers and with them.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: write_probe PREFIX EXPRESSION. Prints a program that stores EXPRESSION when PID exits.
write_probe() {
	cat <<-END
		$1
		BPF_ARRAY(result, s64, 1);
		RAW_TRACEPOINT_PROBE(sched_process_exit)
		{
			struct task_struct *task = (struct task_struct *)bpf_get_current_task();
			int zero = 0;
			s64 value = $2;

			if (bpf_get_current_pid_tgid() >> 32 == PID)
				result.update(&zero, &value);
			return 0;
		}
	END
}

# Usage: expect_value EXPECTED PREFIX EXPRESSION [OPTION...]
expect_value() {
	write_probe "$2" "$3" >probe.c
	trace hotprobe run --json probe.c "${@:4}" -- true
	expect "entries(\"result\")[0].value == $1"
}

@test "with BTF alone, a program gets the kernel's constants, also through a macro or a -D flag" {
	expect_value 4 '#include <linux/sched.h>' 'task->flags & (PF_EXITING | PF_KTHREAD)' --headers btf
	expect_value 8 $'#include <bcc/proto.h>\n#define PROTOCOL htons(ETH_P_IP)' PROTOCOL --headers btf
	expect_value -2 '' -ERROR --headers btf -DERROR=ENOENT
	expect_value 3 '' 'min(max(zero + 3, 2), min(5, bpf_ktime_get_ns()))' --headers btf
}

@test "with BTF alone, a program keeps its own definitions of the kernel's names" {
	expect_value 18 $'enum { AF_INET = 7 };\n#ifndef READ\n#define READ 5\n#endif\nstatic int max(int a) { return 6; }' \
		'AF_INET + READ + max(1)' --headers btf
	expect_value 9 'struct event { int sk_state; };' '((struct event){ .sk_state = WRITE }).sk_state' --headers btf --set WRITE=9
	expect_value 11 $'enum { KERNEL_VALUE = AF_INET6 };\n#undef AF_INET6\n#define AF_INET6 1' 'KERNEL_VALUE + AF_INET6' --headers btf
}

@test "with BTF alone, the types of a tracepoint's fields are declared" {
	trace hotprobe run --check --headers btf -e 'TRACEPOINT_PROBE(block, block_rq_issue) { return args->sector == 1; }'
}

# bats test_tags=requires:guest, varies:kernel
@test "with headers, the run queues that they leave incomplete come from BTF, with the right values" {
	cat >probe.c <<-'END'
		#include <linux/sched.h>

		struct sample { u32 cpu, running_count, is_current, is_linked; u64 weight; };
		BPF_ARRAY(result, struct sample, 1);

		RAW_TRACEPOINT_PROBE(sched_process_exit)
		{
			struct task_struct *task = (struct task_struct *)bpf_get_current_task();
			struct cfs_rq *fair_queue = task->se.cfs_rq;
			struct rq *queue = fair_queue->rq;
			struct load_weight load = fair_queue->load;
			struct sample sample = { queue->cpu, queue->nr_running, .weight = load.weight };
			int zero = 0;

			if (bpf_get_current_pid_tgid() >> 32 != PID)
				return 0;
			sample.is_current = queue->curr->tgid == PID;
			sample.is_linked = fair_queue->curr == &task->se && queue->cfs.rq == queue;
			result.update(&zero, &sample);
			return 0;
		}
	END
	if [[ ! -e /sys/kernel/btf/vmlinux ]]; then
		sed -i 's/= task->se.cfs_rq/= 0/' probe.c
		expect_failure 1 "^probe.c:10:.*incomplete definition of type 'struct cfs_rq'" hotprobe run probe.c
		return
	fi
	start taskset -c 3 sh -c 'while :; do :; done'
	start taskset -c 3 sh -c 'while :; do :; done'
	taskset -c 0 hotprobe run --json --verbose probe.c -- taskset -c 3 true >out 2>err
	expect_lines err 'incomplete types: declared from BTF'
	expect_no_line err 'warning'
	# A task of nice 0 weighs 1 << 20. A kernel thread can be runnable too.
	expect 'entries("result")[0].value | .cpu == 3 and .is_current == 1 and .is_linked == 1' \
		'entries("result")[0].value | .running_count >= 3 and .running_count <= 4 and (.weight / 1048576 | . == 3 or . == 4)'
}

# bats test_tags=requires:guest
@test "BTF completes a type without precompiled headers, and costs nothing where no type is incomplete" {
	local prefix=$'#include <linux/sched.h>\nstruct rt_rq { char mine[3]; };'
	write_probe "$prefix" 'task->se.cfs_rq->rq->curr->tgid - PID + sizeof(struct rt_rq)' >probe.c
	HOTPROBE_NO_PCH=1 trace hotprobe run --json probe.c -- true
	expect 'entries("result")[0].value == 3'
	write_probe "$prefix" 'task->se.cfs_rq != 0' >probe.c
	hotprobe run --check --verbose probe.c 2>err
	expect_lines err 'compile: '
	expect_no_line err 'incomplete types'
	write_probe "$prefix" '((struct nonesuch *)task)->member' >probe.c
	expect_failure 1 "^probe.c:8:.*incomplete definition of type 'struct nonesuch'" hotprobe run probe.c
}
