# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:kernel, varies:architecture
@test "run decodes every kind of map and of field" {
	trace hotprobe run --json "$PROBES/types.c" -- true
	expect 'entries("hash")[0] | .key == -1 and (.value | del(.wide, .largest)) == {name: "hi", negative: -5000000000,
			inner: [{small: 0, triple: [0, 0, 0]}, {small: -3, triple: [0, 0, 65535]}], wide_negative: -2, bytes: [200, 0],
			low: 5, high: -4, flag: true, colour: "GREEN", whole: 65538, half: 2, grid: [[0, 0], [9, 0]]}' \
		'entries("hash")[0].value as $all | of("event") | (map(.map) | sort) == ["by_perf", "by_ring"] and all(.data == $all)' \
		'entries("recent") == [{key: 1, value: 11}] and entries("per_cpu_hash") == [{key: 2, value: 11}]' \
		'entries("array") | map(.value) == [0, -12, 0]' \
		'[entries("queue"), entries("stack") | map(.value)] == [[1, 2], [2, 1]]' \
		'entries("sizes") == [{key: 10, value: 3}] and entries("sizes_by_disk") == [{key: {disk: 8, slot: 7}, value: 1}]'
	expect_lines out '"wide":1267650600228229401496703205376,' '"largest":18446744073709551615}'
	trace hotprobe run "$PROBES/types.c" -- true
	expect_lines out '^by_ring: name=hi negative=-5000000000 inner=\[\{small=0 ' '^       512 -> 1023       : 3 ' '^disk=8$' \
		'^        64 -> 127        : 1 ' '^  1: -12$'
}

# bats test_tags=varies:kernel, varies:architecture
@test "run reads task_struct rightly, and leaves the mounts as they were" {
	cat /proc/self/mountinfo >mounts
	launcher=(nice -n 7)
	trace_workload sleep name=subject -- hotprobe run --json "$PROBES/layout.c" --attach on_exit=tracepoint:sched:sched_process_exit
	expect "entries(\"seen\")[0].value == {pid: \$workload, parent: $BASHPID, nice: $(($(nice) + 7)), comm: \"subject\"}"
	diff mounts /proc/self/mountinfo
}

@test "run --clear loses no count, sums per-CPU values, and really resets" {
	hold_workload pingpong count=20000 cpu=0 echo_cpu=1
	start_tracer hotprobe run --json "$PROBES/switches.c" -p "$workload"
	mv out whole
	local whole=$tracer
	trace_held hotprobe run --json "$PROBES/switches.c" --interval 30ms --clear
	wait "$whole"
	expect "[of(\"map\")[] | select(.name == \"by_cpu\").entries[].value] | length > 3 and add >= 10000 and
		(add - $(gojq 'select(.name == "by_cpu").entries[0].value' whole) | fabs) <= 1" \
		'[of("map")[] | select(.name == "assigned").entries[].value] | unique == [42]'
}

# bats test_tags=varies:kernel
@test "run counts what a full buffer and a full table lose" {
	hold_workload pingpong count=2000 cpu=0
	start_tracer hotprobe run --json "$PROBES/flood.c" -p "$workload"
	kill -STOP "$tracer"
	release_workload
	wait "$workload"
	kill -CONT "$tracer"
	wait "$tracer"
	expect 'last.lost.buffer_full > 0 and (of("event") | length) + last.lost.buffer_full == entries("produced")[0].value' \
		'(entries("small_table") | length) + last.lost.table_full == entries("produced")[0].value'
}

@test "run gives the share of events that a full buffer has lost" {
	hold_workload pingpong count=2000 cpu=0
	start_tracer hotprobe run "$PROBES/flood.c" -p "$workload"
	kill -STOP "$tracer"
	release_workload
	wait "$workload"
	kill -CONT "$tracer"
	wait "$tracer"
	expect_lines out "^Lost [0-9]+ .*\(buffer_full\): [0-9.]+% of $(grep -A 1 '^produced' out | awk 'END { print $NF }')\$" '^Lost .*\(table_full\)$'
}

# bats test_tags=varies:kernel, varies:architecture
@test "run attaches uprobes, profiles and events, and names user stacks" {
	trace_workload calls count=100 ms=600 -- hotprobe run --json "$PROBES/calls.c" --attach "on_entry=uprobe:$WORKLOAD:known_function" \
		--attach on_return=uretprobe:workload:known_fun\* --attach sample=profile:99
	expect 'entries("sums") | map(.value) == [5050, 10100, 0]' \
		'entries("places") | sum(.value) >= 10 and any(.key.stack[0] == "known::spin(unsigned long)")'
	trace_workload faults count=20000 cpu=0 -- hotprobe run --json "$PROBES/calls.c" --attach count=event:page-faults:100
	expect 'entries("sums")[2].value | . >= 199 and . <= 202'
}

@test "run tells of a probe that never fired, and suggests a name for a misspelt one" {
	hotprobe run "$PROBES/calls.c" --attach count=rawtracepoint:sched_switch --attach on_entry=uprobe:workload:known_function \
		-- sleep 0.01 >out 2>err
	expect_lines err '^hotprobe run: on_entry never fired on uprobe:workload:known_function'
	expect_no_line err 'count never'
	expect_failure 1 'no tracepoint sched:sched_swich; did you mean sched:sched_switch\?' \
		hotprobe run "$PROBES/calls.c" --attach count=tracepoint:sched:sched_swich
	expect_failure 1 'no function known_funtion; did you mean known_function\?' \
		hotprobe run "$PROBES/calls.c" --attach count=uprobe:workload:known_funtion
	expect_failure 1 'no function cuont .*did you mean count\?' hotprobe run "$PROBES/calls.c" --attach cuont=profile:1
}

@test "two runs that print at once each see only their own lines" {
	local text='TRACEPOINT_PROBE(sched, sched_process_exit) {
		if (args->pid == PID) bpf_trace_printk("run %d saw %s: %05x %lld%%\n", RUN, args->comm, 255, -1LL); return 0; }'
	hold_workload sleep name=subject
	start_tracer hotprobe run -e "$text" --set RUN=1 -p "$workload"
	mv out first
	local first=$tracer
	trace_held hotprobe run --json -e "$text" --set RUN=2
	wait "$first"
	expect 'first.cached and (of("print") | map(.text)) == ["run 2 saw subject: 000ff -1%"]'
	[[ $(tail -n +2 first) == 'run 1 saw subject: 000ff -1%' ]]
}

# bats test_tags=varies:kernel
@test "a refusal by the verifier gives the line, the reason and the fix" {
	cat >unchecked.c <<-'END'
		BPF_HASH(counts, u32);
		TRACEPOINT_PROBE(sched, sched_switch)
		{
			u32 key = 0;
			u64 *count = counts.lookup(&key);
			*count += 1;
			return 0;
		}
	END
	expect_failure 1 "unchecked.c:6:8: the kernel refused .*_or_null" hotprobe run --check unchecked.c
	expect_lines err '\*count \+= 1;' 'check it for NULL'
	[[ $(wc -l <err) -le 3 ]]
}

@test "run in a PID namespace gives PID the kernel's own number" {
	trace unshare --pid --fork --mount-proc hotprobe run --json "$PROBES/switches.c" -- workload sleep count=50
	expect 'entries("by_hash")[0].value >= 49'
}

# bats test_tags=requires:guest
@test "the examples of slow wake-ups, off-CPU stacks and system calls report known workloads" {
	trace_workload late count=20 -- hotprobe run --json "$EXAMPLES/slow_wakeups.c" --set MIN_US=0
	expect '[of("event")[].data | select(.comm == "sleeper" and .after == "spinner")] | length >= 15'
	trace_workload sleep count=5 us=40000 -- hotprobe run --json "$EXAMPLES/off_cpu_stacks.c"
	expect 'entries("microseconds") | last | .value >= 195000 and (.key.stack | any(test("nanosleep")))'
	trace_workload syscalls count=123 stats=workload_stats -- hotprobe run --json "$EXAMPLES/syscall_counts.c"
	expect 'entries("calls") | any(.key == {comm: "workload", number: $stats.getppid_number} and .value == 123)'
}

# bats test_tags=varies:kprobes
@test "list shows what can be attached here" {
	hotprobe list -v 'sched:sched_sw*' >out
	expect_lines out '^tracepoint:sched:sched_switch$' '^    pid_t next_pid$'
	hotprobe list 'event:page*' >out
	[[ $(<out) == event:page-faults ]]
	if has_kprobes; then
		[[ $(hotprobe list kprobe:vfs_read) == kprobe:vfs_read ]]
	else
		expect_failure 1 'no kprobes' hotprobe list kprobe:vfs_read
	fi
}

# bats test_tags=varies:kernel
@test "doctor runs a probe, and says which commands work" {
	trace hotprobe doctor
	expect_lines out '^  ok  probe ' '^  ok  taskwatch +works' "^  $(has_kprobes && echo ok || echo NO)  kprobes" \
		"^  $([[ -e /sys/kernel/btf/vmlinux ]] && echo ok || echo NO)  BTF"
}
