# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

ALTERNATES='[of("event")[] | select(.event | test("_cpu|gap"))] | group_by(.tid) | all(map(.event) | [.[1:], .[:-1]] | transpose | all(.[0] != .[1]))'
IN_ORDER='map(.time_ns) | . == sort'
ADDS_UP='of("summary") | length > 0 and all(.running_ns + .waiting_ns + .sleeping_ns + .unknown_ns == .wall_ns)'

# PREEMPT_RT runs the timers of ordinary tasks in a thread.
BY_TIMER='(.by_comm == "[interrupt]" and .by_tid == null)'
[[ ! -e /sys/kernel/realtime ]] || BY_TIMER='(.by_comm | test("^(ktimers|ksoftirqd)/"))'

# bats test_tags=varies:scheduler, varies:architecture
@test "taskwatch's lines alternate and are in time order, across CPUs" {
	run_undisturbed trace taskwatch --json -- workload pingpong count=500 cpu=0 echo_cpu=1 stats=workload_stats
	expect "$ALTERNATES" "$IN_ORDER" "$ADDS_UP" 'lost == 0' \
		'of("summary") | sum(.switches) - $stats.process_switches | fabs <= 20' \
		'of("summary") | all(.unknown_ns == 0)'
}

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "taskwatch gives sleep, preemption, disk sleep, SIGSTOP and exit their states" {
	trace_workload states -- taskwatch --json
	# It is X at its last switch if its parent has reaped it by then.
	expect "$ALTERNATES" \
		'[events("off_cpu")[] | select(.tid == $workload).state] | (["S", "R", "D", "T"] - . == []) and (last | IN("Z", "X"))' \
		'events("off_cpu") | all(.preempted == (.state == "R")) and any(.preempted and .by_comm == "spinner")' \
		'events("exit") | length == 2 and last.tid == $workload' \
		'events("waking")[0] | .slept_ns == null' \
		"events(\"waking\") | any(.slept_ns >= 1.9e7 and $BY_TIMER)" \
		'of("summary") | any(.tid == $workload and .uninterruptible_ns >= 1.5e7)'
}

trace_round_trip() {
	hold_workload hop count=1 cpu=0
	start_tracer taskwatch "$workload"
	release_workload
	wait "$tracer"
}

@test "taskwatch prints the columns under a header" {
	run_undisturbed trace_round_trip
	expect_lines out '^\[  TID\]S:CPU:  WAIT\(us\):   RAN\(us\):EVENT$' "^\[ *$workload\]S:  0:         -:         0:waking by " \
		':migrate ->1$' 'S:  1: +[0-9]+:         0:on cpu' 'S:  0: +[0-9]+: +[0-9]+:off cpu:EXIT_(ZOMBIE|DEAD)' '^  running +[0-9.]+ .?s +[0-9.]+%$'
}

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "taskwatch names the spinner and the waker, and its time breakdown agrees with the kernel's" {
	# The kernel can count from a wake-up to its switch as running, which takes 0.3 ms in a guest.
	hold_workload late count=12 work_ms=80 stats=workload_stats then_wait=1
	# For the same reason, the polling below must wake nothing on the workload's CPUs.
	taskset -pc 2 "$BASHPID"
	trace_until_finished taskwatch --json --summary
	local sleeper='of("summary")[] | select(.tid == $stats.tid)'
	expect "$ADDS_UP" 'of("event") == []' "$sleeper | .waited_for[0].comm == \"spinner\"" \
		"$sleeper | .waited_for[0].total_ns > 0.8 * .waiting_ns" \
		"$sleeper | .woken_by | any(.comm == \"waker\" and .count >= 12)" \
		"$sleeper | .worst_waits[0].wait_ns >= .worst_waits[1].wait_ns"
	expect "$sleeper | .running_ns | near(\$stats.cpu_ns; 0.02)" "$sleeper | .waiting_ns | near(\$stats.waited_ns; 0.02)" 'lost == 0'
}

# bats test_tags=varies:scheduler, varies:architecture
@test "taskwatch does not take the task that a timer interrupted for the waker" {
	start workload spin ms=600000 cpu=1 name=bystander
	run_undisturbed trace_workload sleep count=30 us=5000 cpu=1 -- taskwatch --json
	expect "events(\"waking\")[1:31] | length == 30 and all($BY_TIMER)" 'events("waking") | all(.by_comm != "bystander")'
}

# bats test_tags=varies:kernel, varies:architecture
@test "taskwatch names the sender as the waker over loopback, but not a system call that a timer interrupted" {
	local udp
	for udp in 0 1; do
		run_undisturbed trace_workload loopback count=20 udp="$udp" cpu=0 -- taskwatch --json
		# Before Linux 6.5, a softirq is left to ksoftirqd while that is runnable.
		expect '[events("waking")[] | select(.tid == $workload).by_comm][1:21] | any(. == "sender") and all(test("^(sender|ksoftirqd/)"))'
	done
	start workload syscalls count=1000000000 cpu=1 name=bystander
	run_undisturbed trace_workload sleep count=12 us=5000 cpu=1 -- taskwatch --json
	expect "events(\"waking\")[1:11] | length == 10 and all($BY_TIMER)"
}

# Usage: edit_program SED_SCRIPT
edit_program() {
	taskwatch --source >original.c
	sed "$1" original.c >edited.c
	[[ $(<original.c) != "$(<edited.c)" ]]
}

@test "taskwatch finds a missed switch-in at a thread's first event" {
	edit_program '/^int on_waking(/,/^{/ s/^{/{ return 0;/
		/^int on_switch(/,/^{/ s/^{/{ if (ctx->args[2] \&\& is_selected(NEXT_TASK(ctx))) return 0;/'
	hold_workload sleep count=0
	wait_until grep -q '^State:.S' "/proc/$workload/status"
	trace_held taskwatch --json --program edited.c
	expect 'of("summary")[0] as $thread | $thread.switches > 0 and $thread.running_ns == 0 and last.lost.unpaired == $thread.switches'
}

@test "taskwatch traces a thread that does not fit in the task table, and counts it if it may have left" {
	edit_program 's/add_entry(task)/NULL/'
	hold_workload sleep count=20 name=untracked then_wait=1
	start_tracer taskwatch --json --comm untracked --program edited.c -p "$workload"
	release_workload
	wait_until grep -q finished held
	wait_until grep -q '^State:.S' "/proc/$workload/status"
	stop_tracer
	expect 'of("summary")[0] | .switches >= 10 and .unknown_ns > 0' 'last.lost.task_untracked == 1'
}

@test "taskwatch follows a thread that is not its leader through exec" {
	run_undisturbed trace_workload exec count=10 name=before -- taskwatch --json --summary
	expect "$ADDS_UP" 'lost == 0' 'of("summary") | map([.tid, .comm]) | sort == [[$workload, "after"], [$workload, "before"]]' \
		'of("summary") | all(.unknown_ns == 0) and any(.comm == "after" and .switches > 10)'
}

@test "a thread that the program's filter leaves out is not reported as asleep" {
	edit_program 's/return is_selected(task);/return false;/'
	hold_workload sleep
	trace taskwatch --json --duration 1ms --program edited.c "$workload"
	expect 'of("summary") == []'
}

@test "taskwatch --stacks marks a truncated stack" {
	local option
	for option in --timestamp --json; do
		# Its frames have names only while it is alive.
		hold_workload deep depth=30 then_wait=1
		start_tracer taskwatch --stacks "$option" -p "$workload"
		release_workload
		wait_until grep -q finished held
		stop_tracer
		[[ $option == --json ]] || expect_lines out '^ +\[truncated\]$'
	done
	expect 'of("blocked") | map(.stack | select(any(. == "sleep_at_depth"))[-2:]) | unique == [["sleep_at_depth", "[truncated]"]]'
}

@test "taskwatch says how many threads its table leaves out" {
	trace_workload threads threads=45 -- taskwatch --summary
	expect_lines out '^ +\.\.\. 6 more threads' '^ +all 46 threads'
}

# bats test_tags=requires:guest
@test "taskwatch marks what it lost while stopped, and invents no duration" {
	hold_workload pingpong count=1000 cpu=0
	start_tracer taskwatch --json -p "$workload" --output /dev/stdout --buffer-size 4M
	mv out whole
	local whole=$tracer
	start_tracer taskwatch --json -p "$workload" --buffer-size 64K
	kill -STOP "$tracer"
	release_workload
	wait "$workload" "$whole"
	kill -CONT "$tracer"
	wait "$tracer"
	expect "$IN_ORDER" "$ADDS_UP" '(events("gap") | sum(.lost)) == last.lost.buffer_full' \
		"(of(\"event\") | length) - (events(\"gap\") | length) + last.lost.buffer_full == $(grep -c '"type":"event"' whole)" \
		'of("summary") | all(.unknown_ns > 0)'
}

@test "taskwatch gives no duration for what began before a gap" {
	hold_workload sleep count=100000000 us=100 cpu=0
	start_tracer taskwatch --json -p "$workload" --buffer-size 64K
	kill -STOP "$tracer"
	release_workload
	wait_until awk '/^voluntary/ { exit $2 < 1000 }' "/proc/$workload/status"
	kill -CONT "$tracer"
	wait_until grep -q '"gap","tid":null' out
	sleep 0.2
	stop_tracer
	expect 'of("event") | .[map(.tid) | index([null]):] | map(select(.tid and .event != "migrate"))[0] | [.slept_ns, .wait_ns, .ran_ns] == [null, null, null]'
}

@test "taskwatch reports a thread that never wakes" {
	hold_workload sleep
	trace taskwatch --json --duration 0.2 "$workload"
	expect 'of("summary") | length == 1 and (.[0] | .sleeping_ns == .wall_ns and .wall_ns >= 2e8 and .switches == 0)'
}

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "taskwatch --min-wait prints only long waits, and --stacks ranks where it blocked" {
	trace taskwatch --json --min-wait 1ms -- workload late count=10
	expect 'of("event") | length > 0 and all(.event == "on_cpu" and .wait_ns >= 1e6)'
	trace_workload sleep count=10 us=20000 -- taskwatch --json --stacks
	expect 'of("blocked")[0] | .count == 10 and .total_ns >= 1.9e7 * .count and (.stack | any(test("nanosleep")) and (any(test("bpf")) | not))' \
		'events("off_cpu") | any(.stack | length > 3)'
}

# bats test_tags=requires:guest
@test "taskwatch --trace has each thread's time on its track, and an arrow for each wake-up" {
	trace taskwatch --json --summary --trace trace.json -- workload late count=15 stats=workload_stats
	gojq -c '.traceEvents[] | .type = .ph' trace.json >>out
	expect '([of("X")[] | select(.tid == $stats.tid and .name == "running")] | sum(.dur) * 1000) as $drawn | of("summary")[] | select(.tid == $stats.tid).running_ns | near($drawn; 0.001)' \
		'(of("f") | map(.id)) - (of("s") | map(.id)) == [] and (of("f") | length) >= 20' \
		'of("M") | map(.args.name) | ["CPU 0", "CPUs", "sleeper", "waker"] - . == []'
}
