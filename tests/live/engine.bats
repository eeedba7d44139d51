# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:scheduler, varies:architecture
@test "headers come from the best source that the kernel has" {
	local best=btf
	[[ ! -e /sys/kernel/kheaders.tar.xz ]] || best=kheaders
	[[ ! -e /lib/modules/$(uname -r)/build ]] || best=tree
	trace cpudist --json 1ms 1
	expect "first | .headers == \"$best\" and .kernel == \"$(uname -r)\" and .tool == \"cpudist\" and .schema == 1" \
		"first.unix_ns / 1e9 - $(date +%s) | fabs < 60"
}

# bats test_tags=varies:kernel
@test "a new PID, or other options, need no compile" {
	trace migcost --json --duration 1ms
	hold_workload sleep
	trace migcost --json --duration 1ms -f 1 -t 0 -p "$workload"
	expect 'first.cached'
}

@test "an edited copy of --source changes the result" {
	cpudist --source | sed 's/count_interval(&owner, .*;/& & &/' >edited.c
	run_undisturbed trace cpudist --json --program edited.c -- workload pingpong count=3000 cpu=0 stats=workload_stats
	expect 'of("histogram") | sum(.count) | near(3 * $stats.process_switches; 0.01)'
}

@test "a syntax error in an edited copy names that file and line" {
	cpudist --source >'my copy.c'
	local line
	line=$(grep -n 'cpu->switched_ns = now_ns' 'my copy.c' | cut -d: -f1)
	sed -i "${line}s/= now_ns/= now_ns now_ns/" 'my copy.c'
	expect_failure 1 "^my copy.c:$line:[0-9]+: error: expected ';'" cpudist --program 'my copy.c'
}

@test "bad options, numbers, CPUs and IDs get one message, before any compile" {
	local status pattern words
	while IFS='|' read -r status pattern words; do
		# shellcheck disable=SC2086 # It is a command and its options.
		expect_failure "$status" "$pattern" $words --verbose --no-cache
		[[ $(wc -l <err) == 1 ]]
	done <<-'END'
		2|no option --bogus|cpudist --bogus
		2|'abc' is not a whole number|cpudist -p abc
		2|'1x' is not a time|cpudist 1x
		2|count: 0 is not between|cpudist 1 0
		2|unexpected argument '3'|cpudist 1 2 3
		2|choose one|cpudist -O --runq
		1|no process or thread 4194303|taskwatch 4194303
		2|name the threads|taskwatch
		1|no CPU 4000|migcost -f 4000
		2|'3-1' is not a CPU|migcost -t 3-1
		2|start and end on CPU 0|migcost -f 0 -t 0
		2|101 is not between 0 and 100|sysflame -g 101
		2|'nonsense' is neither|llcstat --events nonsense,cs
		2|keeps 15 bytes|cpudist --comm a_name_that_is_too_long
		1|is not a cgroup|cpudist --cgroup /proc
		1|/dev/null is empty|cpudist --program /dev/null
		1|cannot open missing.c|cpudist --program missing.c
		1|--headers: /proc has no include|cpudist --headers /proc
		1|cannot write to /proc/none/x|cpudist --output /proc/none/x
		2|expected tracepoint:CAT:NAME|hotprobe run x.c --attach f=tracepoint:sched
	END
}

@test "SIGINT, SIGTERM and SIGHUP each give the final report and exit 0" {
	local signal
	for signal in INT TERM HUP; do
		start_tracer cpudist --json 1h
		kill -"$signal" "$tracer"
		wait "$tracer"
		expect 'map(.type) == ["start", "histogram", "end"]'
		[[ ! -s err ]]
	done
}

@test "a closed pipe ends the run quietly, and a failed write is an error" {
	set -o pipefail
	cpudist 1h 2>err | head -n 1 >out
	expect_lines out '^Tracing'
	[[ ! -s err ]]
	expect_failure 1 'cannot write to stdout: No space left' sh -c 'cpudist 1h >/dev/full'
}

@test "the command's status is passed on, and with --json its output goes to stderr" {
	bats_require_minimum_version 1.5.0
	run -7 --separate-stderr cpudist --json -- sh -c 'echo hello; exit 7'
	# shellcheck disable=SC2154 # Set by run.
	[[ $stderr == hello && $output != *hello* ]]
	run -137 cpudist -- sh -c 'kill -KILL $$'
	run -127 --separate-stderr cpudist -- ./missing
	[[ $stderr == 'cpudist: cannot start ./missing: No such file or directory' ]]
}

@test "the command gets SIGTERM if the run ends first, even if it is stopped" {
	start_tracer cpudist --json 1h -- sh -c 'trap "echo ended >ended; exit" TERM; echo $$ >pid; kill -STOP $$; sleep 1'
	wait_until test -s pid
	wait_until grep -q '^State:.T' "/proc/$(<pid)/status"
	stop_tracer
	wait_until test -s ended
}

# bats test_tags=varies:kernel
@test "the command inherits no descriptor, blocked signal or changed limit" {
	local show='ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits'
	ulimit -Sn 500
	sh -c "$show" >plain
	taskwatch --output /dev/null -- sh -c "$show" >traced
	diff plain traced
}
