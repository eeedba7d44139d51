# What needs more than two CPUs, kprobes, or changes to the machine.
# bats file_tags=requires:guest
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

CGROUPS=/sys/fs/cgroup

restore_machine() {
	find "$CGROUPS" -mindepth 1 -depth -type d -exec rmdir {} +
	echo 1 >/sys/devices/system/cpu/cpu2/online
}

move_to() {
	mkdir -p "$CGROUPS/$1"
	echo "$2" >"$CGROUPS/$1/cgroup.procs"
}

# The quota is on the parent, so that the thread's own run queue is not the one that is throttled.
hold_spinner_with_quota() {
	echo +cpu >"$CGROUPS/cgroup.subtree_control"
	hold_workload spin ms=2000 cpu=1
	move_to limited/inner "$workload"
	echo +cpu >"$CGROUPS/limited/cgroup.subtree_control"
	echo "$1 100000" >"$CGROUPS/limited/cpu.max"
}

@test "migcost counts no 0 -> 1 for 0 -> 2 -> 1" {
	trace_workload hop count=30 path=2,1,0 cpu=0 -- migcost -f 0 -t 1
	expect_lines out '^Total 0 migrations from 0 -> 1'
	trace_workload hop count=30 path=2,1,0 cpu=0 -- migcost --json -f 0,2 -t 1-3
	expect 'of("migrations") | map([.from, .to, .count]) == [[0, 2, 30], [2, 1, 30]] and all(.resume_ns > 0)'
}

# bats test_tags=varies:scheduler
@test "taskwatch shows a spinner with a quota as throttled, also beside a competitor" {
	hold_spinner_with_quota 20000
	trace_held taskwatch --json --summary
	expect 'of("summary")[0] | .waiting_ns > 0.6 * .wall_ns and .throttled_ns > 0.85 * .waiting_ns'

	start workload spin ms=600000 cpu=1 name=competitor
	echo "10000 100000" >"$CGROUPS/limited/cpu.max"
	hold_workload spin ms=2000 cpu=1
	move_to limited/inner "$workload"
	trace_held taskwatch --json --summary
	expect 'of("summary")[0] | .throttled_ns > 0.6 * .waiting_ns and (.waited_for | sum(.total_ns)) <= .waiting_ns - .throttled_ns'
}

# bats test_tags=varies:scheduler
@test "taskwatch does not call contention throttling, while another cgroup is throttled" {
	hold_spinner_with_quota 10000
	release_workload
	start workload spin ms=600000 cpu=1 name=competitor
	# In one group the two weigh the same. A group that is busy on other CPUs weighs less on this.
	move_to unlimited "$last"
	wait_until grep -qx competitor "/proc/$last/comm"
	hold_workload spin ms=1000 cpu=1
	move_to unlimited "$workload"
	trace_held taskwatch --json --summary
	expect 'of("summary")[0] | .waiting_ns > 0.3 * .wall_ns and .throttled_ns == 0 and .waited_for[0].comm == "competitor"'
}

@test "without kprobes taskwatch gives the cgroup's own figure" {
	hold_spinner_with_quota 20000
	trace_held unshare --mount sh -c 'mount -t tmpfs none /sys/bus/event_source/devices && exec "$@"' - taskwatch --json --summary
	expect 'of("summary")[0] | .throttled_ns == null and .cgroup_throttled_ns > 0.6 * .waiting_ns'
}

# bats test_tags=varies:kernel
@test "cpudist shows a SCHED_FIFO spinner that began before it as unfinished" {
	sysctl -q kernel.sched_rt_runtime_us=-1
	start workload spin ms=600000 cpu=3 fifo=1 name=hog
	wait_until grep -qx hog "/proc/$last/comm"
	trace taskset -c 0 cpudist --json -P --comm hog 0.1 3
	expect 'of("histogram") | length == 3 and all(.comm == "hog" and .unfinished == 1)'
}

# bats test_tags=varies:kernel
@test "--cgroup follows a sleeper in a nested cgroup that is woken from outside it" {
	mkfifo wake
	start sh -c 'while read -r line; do :; done <wake'
	move_to outer/nested "$last"
	local sleeper=$last round
	exec 5>wake
	start_tracer taskwatch --json --cgroup "$CGROUPS/outer"
	for round in {1..5}; do
		wait_until grep -q '^State:.S' "/proc/$sleeper/status"
		echo "$round" >&5
	done
	wait_until grep -q '^State:.S' "/proc/$sleeper/status"
	stop_tracer
	expect "of(\"event\") | all(.tid == $sleeper)" "events(\"waking\") | map(select(.by_tid == $BASHPID)) | length == 5"
}

@test "a cgroup v1 path gets a clear error" {
	mkdir v1
	expect_failure 1 'is a cgroup v1; give a directory below a cgroup2 mount' \
		unshare --mount sh -c 'mount -t cgroup -o none,name=old cgroup v1 && exec cpudist --cgroup v1'
}

# bats test_tags=varies:kernel
@test "the highest IDs are traced, and a task that reuses a target's ID is not" {
	local high=$(($(</proc/sys/kernel/pid_max) - 100))
	hold_workload sleep
	local keeper=$workload
	launcher=(workload as id="$high" --)
	hold_workload sleep count=20 name=target
	start_tracer cpudist --json -P -p "$high,$keeper" 1h
	kill -USR1 "$high"
	wait "$workload"
	workload as id="$high" -- workload sleep count=200 name=impostor
	stop_tracer
	expect "of(\"histogram\") | map([.pid, .comm]) == [[$high, \"target\"]] and .[0].count < 100"
}

# bats test_tags=varies:kernel
@test "every command goes on when a CPU is unplugged, and covers it again" {
	local -A options=([cpudist]='-P --comm later 1h' [migcost]='--comm later' [taskwatch]='--comm later --summary'
		[llcstat]='--comm later --events page-faults,cs 1h' [sysflame]='--comm later -g 60 -i 0.5 -s 0.2 --cpus 2')
	local tool tracers=()
	# So that only the workloads can reach sysflame's threshold on CPU 2.
	taskset -pc 0,3 "$BASHPID"
	echo 0 >/sys/devices/system/cpu/cpu2/online
	for tool in "${!options[@]}"; do
		[[ $tool != sysflame ]] || echo 1 >/sys/devices/system/cpu/cpu2/online
		# shellcheck disable=SC2086 # Options.
		start_tracer "$tool" --json ${options[$tool]}
		mv out "$tool"
		tracers+=("$tracer")
	done
	echo 0 >/sys/devices/system/cpu/cpu2/online
	echo 1 >/sys/devices/system/cpu/cpu2/online
	sleep 1
	workload faults count=5000 cpu=2 name=later
	workload hop count=10 path=1,2 cpu=2 name=later
	# Its buffer adds 256 faults.
	workload zero ms=1500 cpu=2 name=later
	kill -INT "${tracers[@]}"
	wait "${tracers[@]}"
	cat "${!options[@]}" >out
	expect 'of("histogram") | sum(.count) >= 20' 'of("migrations") | sum(select(.to == 2 and .from == 1).count) >= 10' \
		'of("summary") | length == 3' 'of("task") | sum(select(.cpu == 2).references) | near(5256; 0.02)' \
		'of("incident") | sum(.samples) > 50'
}
