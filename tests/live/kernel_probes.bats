# hotprobe run, with what may not be attached to outside a guest.
# bats file_tags=requires:guest
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:kernel, varies:architecture
@test "a kprobe reads task_struct rightly" {
	launcher=(nice -n 5)
	trace_workload sleep name=subject -- hotprobe run --json "$PROBES/layout.c" --attach on_exit=kprobe:do_exit
	expect "entries(\"seen\")[0].value == {pid: \$workload, parent: $BASHPID, nice: 5, comm: \"subject\"}"
}

# bats test_tags=varies:kernel, varies:architecture
@test "system calls, returns and suffixed names attach" {
	trace_workload syscalls count=50 -- hotprobe run --json "$PROBES/calls.c" --attach count=syscall:getppid --attach on_return=sysret:getppid
	expect "entries(\"sums\") | map(.value) == [0, 50 * $BASHPID, 50]"
	trace hotprobe run --json "$PROBES/calls.c" --attach count=kprobe:finish_task_switch -- workload sleep count=20
	expect 'entries("sums")[2].value >= 20'
}

@test "a misspelt kernel function gets suggestions" {
	expect_failure 1 'no function vfs_raed.*did you mean .*vfs_read' hotprobe run "$PROBES/calls.c" --attach count=kprobe:vfs_raed
}

# bats test_tags=varies:kernel
@test "the example of function counts takes a glob, and prints names" {
	hold_workload syscalls count=40
	start_tracer hotprobe run --json "$EXAMPLES/function_counts.c" -p "$workload" --attach 'count_call=kprobe:*_sys_getpp*'
	release_workload
	wait "$tracer"
	# The function has three names, and each call counts once.
	expect 'entries("calls") | length == 1 and (.[0] | .value == 40 and (.key | endswith("_sys_getppid")))'
}

# bats test_tags=varies:kernel
@test "the example of function latency counts each call" {
	trace_workload pingpong count=100 -- hotprobe run --json "$EXAMPLES/function_latency.c"
	expect 'entries("microseconds") | sum(.value) | . >= 200 and . <= 205'
}

# bats test_tags=varies:kernel
@test "the examples of opened files, connections and malloc report known workloads" {
	trace_workload syscalls count=3 path=/no/such/file -- hotprobe run --json "$EXAMPLES/files_opened.c"
	expect 'of("event") | map(.data) == [range(3) | {pid: $workload, comm: "workload", result: -2, path: "/no/such/file"}]'
	trace_workload connects count=4 port=4321 -- hotprobe run --json "$EXAMPLES/tcp_connects.c"
	expect 'of("print") | map(.text) == [range(4) | "workload         127.0.0.1:4321"]'
	trace_workload calls count=25 -- hotprobe run --json "$EXAMPLES/malloc_sizes.c"
	expect 'entries("bytes") | any(.key == 10 and .value == 25)'
}

# bats test_tags=varies:kernel
@test "a kfunc probe counts where there is BTF, and says what it needs where there is none" {
	local text='BPF_ARRAY(calls, u64, 1);
		KRETFUNC_PROBE(__task_pid_nr_ns, void *task, int type, void *namespace, int result) {
			if (bpf_get_current_pid_tgid() >> 32 == PID && result != PID) calls.increment(0, result); return 0; }'
	hold_workload syscalls count=9
	if [[ -e /sys/kernel/btf/vmlinux ]]; then
		trace_held hotprobe run --json -e "$text"
		expect "entries(\"calls\")[0].value == 9 * $BASHPID"
	else
		expect_failure 1 'needs BTF' hotprobe run -e "$text"
	fi
}

@test "a classic tracepoint's probe does not hide the event from perf" {
	start_tracer hotprobe run "$PROBES/calls.c" --attach count=tracepoint:syscalls:sys_enter_getppid
	unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing &&
		perf stat -x, -o counted -e syscalls:sys_enter_getppid workload syscalls count=17'
	expect_lines counted '^17,'
}

# bats test_tags=varies:kernel
@test "returns that the kernel skips, because too many calls are asleep, count as lost" {
	trace_workload threads threads=60 count=1 us=1000000 -- hotprobe run --json --attach count=sysret:clock_nanosleep -e 'BPF_ARRAY(returns, u64, 1);
		int count(void *ctx) { if (bpf_get_current_pid_tgid() >> 32 == PID) returns.increment(0); return 0; }'
	# The count is short by up to the ten that can be awaited, and by any that other tasks hold.
	expect 'entries("returns")[0].value + last.lost.unpaired | . >= 45 and . <= 62'
}
