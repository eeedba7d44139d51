# The probe text of Debian's BCC tools, run without their scripts.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

CORPUS=$BUILD/corpus

# Usage: trace_tool NAME FN=SPEC... -- COMMAND...
trace_tool() {
	local options
	mapfile -t options < <(echo "$CORPUS/$1.c"; cat "$CORPUS/$1.flags")
	for (( ; $# > 1; )); do
		shift
		[[ $1 != -- ]] || break
		options+=(--attach "$1")
	done
	hotprobe run --json "${options[@]}" "$@" >out 2>err || {
		cat err >&2
		return 1
	}
}

@test "execsnoop's text reports an exec and its arguments" {
	trace_tool execsnoop syscall__execve=syscall:execve do_ret_sys_execve=sysret:execve -- /bin/echo marker
	expect 'of("event") | map(.data) | any(.argv == "marker") and any(.comm == "echo" and .type == "EVENT_RET" and .retval == 0)'
}

@test "statsnoop's text reports a failed stat" {
	trace_tool statsnoop stat_entry=kprobe:user_statfs trace_return=kretprobe:user_statfs -- sh -c 'stat -f /no/such/path; true'
	expect 'of("event") | any(.data | .fname == "/no/such/path" and .ret == -2)'
}

@test "killsnoop's text reports a signal" {
	trace_tool killsnoop syscall__kill=syscall:kill do_ret_sys_kill=sysret:kill -- sh -c 'kill -CONT $$'
	expect 'of("event") | any(.data | .sig == 18 and .tpid == .pid and .comm == "sh")'
}

@test "exitsnoop's text reports an exit status" {
	trace_tool exitsnoop -- sh -c '(exit 9); true'
	expect 'of("event") | any(.data | .task == "sh" and .exit_code == 9)'
}

@test "tcpconnect's text reports each connection" {
	trace_tool tcpconnect trace_connect_entry=kprobe:tcp_v4_connect trace_connect_v4_return=kretprobe:tcp_v4_connect -- \
		workload connects count=6 port=4400
	expect 'of("event") | length == 6 and all(.data | .dport == 4400 and .task == "workload")'
}

@test "tcplife's text reports both ends of each connection" {
	trace_tool tcplife -- workload connects count=3 port=4401
	expect 'of("event") | map(.data.ports) | (map(select(. % 65536 == 4401)) | length == 3) and length == 6'
}

@test "syscount's text counts a system call" {
	trace_tool syscount -- workload syscalls count=3000
	expect 'entries("data") | any(.key == 110 and .value >= 3000 and .value <= 3010)'
}

@test "vfscount's text counts by function" {
	trace_tool vfscount 'do_count=kprobe:vfs_[rw]*e' do_count=kprobe:vfs_read -- workload pingpong count=500 cpu=0
	expect 'entries("counts") | map(select(.value >= 1000).key.ip) | sort == ["vfs_read", "vfs_write"]'
}

@test "cpudist's text fills its histogram" {
	trace_tool cpudist sched_switch=kprobe:finish_task_switch -- workload late count=50
	expect 'entries("dist") | sum(.value) >= 40'
}

@test "runqlat's text fills its histogram" {
	trace_tool runqlat -- workload pingpong count=1000 cpu=0
	expect 'entries("dist") | sum(.value) >= 1900'
}

@test "bitesize's text fills a histogram for each program" {
	modprobe loop
	head -c 1M /dev/zero >disk
	trace_tool bitesize -- dd if="$(losetup --find --show disk)" of=/dev/null bs=16k count=20 iflag=direct
	expect 'entries("dist") | sum(select(.key.slot == 5).value) == 20'
}

@test "a glob attaches to hundreds of functions" {
	hotprobe run --json --verbose "$EXAMPLES/function_counts.c" --attach 'count_call=kprobe:tcp_[a-r]*' -- workload connects count=5 >out 2>err
	(($(grep -c 'attach: count_call to kprobe:tcp_' err) >= 200))
	expect 'entries("calls") | any(.key == "tcp_connect" and .value == 5)'
}
