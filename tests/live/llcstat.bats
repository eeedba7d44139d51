# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:scheduler, varies:architecture
@test "llcstat gives a workload's page faults, in either column" {
	run_undisturbed trace_workload faults count=10000 -- llcstat --json --events page-faults,major-faults 1h
	expect 'of("task") | all(.pid == $workload and .comm == "workload") and (sum(.references) | near(10000; 0.01))' \
		'of("total")[0].references == (of("task") | sum(.references))'
	run_undisturbed trace_workload faults count=10000 -- llcstat --json --events major-faults,page-faults 1h
	expect 'of("task") | sum(.misses) | near(10000; 0.01)'
}

# bats test_tags=varies:scheduler, varies:architecture
@test "llcstat -c gives them by sampling" {
	trace_workload faults count=10000 cpu=1 -- llcstat --json -c 50 --events alignment-faults,page-faults 1h
	expect 'of("task") | length == 1 and (.[0] | .cpu == 1 and .references == 0 and .misses % 50 == 0 and (.misses | near(10000; 0.01)))'
}

# bats test_tags=requires:guest
@test "llcstat agrees with perf stat, in both modes" {
	local mode
	for mode in --merge-cpus -c20; do
		trace llcstat --json "$mode" --comm faulter --events page-faults,major-faults -- \
			perf stat -x, -o counted -e page-faults workload faults count=20000 name=faulter
		expect "of(\"total\")[0].references | near($(awk -F, '/page-faults/ { print $1 }' counted); 0.01)"
	done
}

# bats test_tags=varies:architecture
@test "llcstat without a PMU says why before any compile, and with one it runs" {
	if [[ -e /sys/bus/event_source/devices/cpu || -e /sys/bus/event_source/devices/cpu_core ]] &&
		perf stat -e cache-misses true 2>&1 | grep -Eq '[0-9] +cache-misses'; then
		trace llcstat 0.1
		expect_lines out '^Total References: [1-9]'
	else
		expect_failure 1 'no hardware counter \(PMU\).*--events page-faults' llcstat --verbose --no-cache
		[[ $(wc -l <err) == 1 ]]
	fi
}

# bats test_tags=varies:scheduler
@test "llcstat credits a task that never leaves its CPU" {
	hold_workload faults count=10000 then_ms=700 cpu=1 fifo=1
	start_tracer taskset -c 0 llcstat --json --events page-faults,major-faults --interval 0.1 -p "$workload"
	taskset -c 0 kill -USR1 "$workload"
	wait "$tracer"
	expect '(last.time_ns - 2e8) as $early | [of("task")[] | select(.time_ns < $early)] | sum(.references) | near(10000; 0.01)'
}

@test "llcstat prints its columns, rows that have only misses, and no rate without references" {
	run_undisturbed trace llcstat --events alignment-faults,page-faults --top 1 -- workload faults count=3000 cpu=0
	expect_lines out '^PID      NAME             CPU     REFERENCE         MISS    HIT%$' '^[0-9]+ +workload +0 +0 +3[0-9]{3} +-$' \
		'^Total References: 0 Total Misses: [0-9]+ Hit Rate: -$'
	[[ $(grep -c workload out) == 1 ]]
	trace llcstat --events cs,page-faults -- workload faults count=20000
	expect_lines out 'Hit Rate: 0.00%$'
}

@test "llcstat has a row for a process, or with -t for each thread" {
	run_undisturbed trace llcstat --json --merge-cpus --events cs,migrations -- workload threads threads=3 count=50
	expect 'of("task") | length == 1 and (.[0] | .comm == "workload" and .cpu == null and .references >= 150)'
	run_undisturbed trace llcstat --json -t --merge-cpus --events cs,migrations -- workload threads threads=3 count=50
	expect 'of("task") | map(select(.comm == "worker" and .tid != .pid and .references >= 50)) | length == 3'
}
