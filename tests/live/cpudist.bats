# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:scheduler, varies:architecture
@test "cpudist counts a command's on-CPU intervals as the kernel counts its switches" {
	run_undisturbed trace cpudist --json -- workload pingpong count=2000 cpu=0 stats=workload_stats
	expect 'of("histogram") | sum(.count) | near($stats.process_switches; 0.01)' \
		'of("histogram") | all((.buckets | sum(.count)) == .count and (.buckets | length) == 8)' \
		'first.type == "start" and last.type == "end" and lost == 0'
}

# bats test_tags=requires:guest, varies:kernel
@test "cpudist shows almost no time on an idle machine, and all of it with -I" {
	trace cpudist --json 1 1
	expect "of(\"histogram\") | length == 1 and .[0].total_ns < 0.05 * $(nproc) * 1e9"
	start workload sleep count=100000 us=10000 cpu=0
	trace cpudist --json -I --cpus 0 1 1
	expect 'of("histogram")[0] | .total_ns + .unfinished_max_ns > 0.9e9'
}

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "cpudist puts intervals of a known length in their decade" {
	# Above the last interval, in which an emulated workload can take a millisecond to print a line.
	hold_workload sleep count=15 spin_us=30000 us=1000 cpu=1 fifo=1 then_wait=1
	trace_until_finished cpudist --json 1h
	expect 'of("histogram")[0].buckets[5] | .min_ns == 1e7 and .max_ns == 1e8 and .count == 15' \
		'of("histogram")[0].p50_ns | . >= 2.9e7 and . <= 3.3e7' 'lost == 0'
}

@test "cpudist prints the bare list, the chart, and BCC's layout" {
	cpudist --raw 0.1 3 >out
	[[ $(grep -Ec '^\[[0-9]+(, [0-9]+){7}\]$' out) == 3 && $(wc -l <out) == 3 ]]
	trace cpudist -- workload sleep count=20
	expect_lines out '^Tracing on-CPU time' 'under 1 us +[0-9]+ \|' '1 s and more +0 \|' 'count [0-9]+, mean .* p50 .* p90 .* p99 .* max '
	trace cpudist -O -m -e -T -P -- workload sleep count=5 us=40000
	expect_lines out '^     msecs               : count     distribution$' '^        32 -> 63         : [1-9] +\|\*+ *\|$' \
		'^avg = [0-9]+ msecs, total: [0-9]+ msecs, count: [0-9]+$' '^[0-9:]{8}$' '^pid = [0-9]+ workload$'
}

# bats test_tags=requires:guest, varies:scheduler
@test "cpudist -O has a sample for each sleep of a task that is migrated during each" {
	hold_workload moved count=40 ms=12 cpu=0 then_wait=1
	trace_until_finished cpudist --json -O -L --by-reason 1h
	expect '[of("histogram")[] | select(.tid == $workload and .reason == "blocked")] | sum(.buckets[5:] | sum(.count)) == 40' 'lost == 0'
}

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "cpudist --runq agrees with schedstat" {
	trace_workload late count=60 stats=workload_stats -- cpudist --json --runq -L 1h
	expect '[of("histogram")[] | select(.tid == $stats.tid)] | sum(.total_ns) | near($stats.waited_ns; 0.05)' 'lost == 0'
}

# bats test_tags=requires:guest, varies:scheduler
@test "cpudist --by-reason tells blocking from preemption" {
	# Without the exit, in which the last thread sleeps to close the process's files.
	hold_workload late count=30 then_wait=1
	trace_until_finished cpudist --json --by-reason -L 1h
	expect '[of("histogram")[] | select(.comm == "spinner" and .reason == "preempted")] | sum(.count) >= 20' \
		'[of("histogram")[] | select(.comm == "spinner" and .reason == "blocked")] | sum(.count) < 5' \
		'[of("histogram")[] | select(.comm == "waker" and .reason == "blocked")] | sum(.count) >= 30'
}

# Both tracers miss the same unreported switches, and real CPUs race with each report.
@test "cpudist's short intervals sum exactly to one long one" {
	hold_workload pingpong count=30000 cpu=0
	start_tracer cpudist --json -p "$workload" 1h
	mv out whole
	local whole=$tracer
	trace_held cpudist --json 20ms
	wait "$whole"
	expect 'of("histogram") | length > 1' \
		"of(\"histogram\") | sum(.count) == $(gojq 'select(.type == "histogram").count' whole)"
}

# bats test_tags=requires:guest
@test "cpudist -P and -L have a row for each of 3,000 short-lived processes" {
	local options
	for options in -P '-L --runq'; do
		hold_workload forks count=3000 name=storm
		# shellcheck disable=SC2086 # Options.
		start_tracer cpudist --json --comm storm $options 1
		release_workload
		wait "$workload"
		stop_tracer
		{ grep -o '"pid":[0-9]*' out | sort -u | wc -l && tail -n 1 out; } >summary
		mv summary out
		expect 'first == 3001' 'lost == 0'
	done
}

@test "cpudist --cpus counts only those CPUs" {
	run_undisturbed trace_workload sleep count=100 us=500 cpu=0 -- cpudist --json --cpus 1
	expect 'of("histogram") | sum(.count) == 0'
	run_undisturbed trace_workload sleep count=100 us=500 cpu=0 -- cpudist --json --cpus 0-1
	expect 'of("histogram") | sum(.count) >= 100'
}

# bats test_tags=requires:guest
@test "cpudist shows a hog that never switches out as unfinished" {
	hold_workload spin ms=800 cpu=1 fifo=1 name=hog
	start_tracer taskset -c 0 cpudist --json -P 0.1
	taskset -c 0 kill -USR1 "$workload"
	wait "$workload"
	stop_tracer
	expect 'of("histogram") | any(.comm == "hog" and .unfinished == 1 and .count == 0 and .unfinished_max_ns > 1e8)'
}

@test "cpudist -O shows a thread that has been asleep since before the start as unfinished" {
	hold_workload sleep name=asleep
	wait_until grep -q '^State:.S' "/proc/$workload/status"
	trace cpudist --json -O -L -p "$workload" 0.1 2
	expect 'of("histogram") | length == 2 and all(.tid == $workload and .comm == "asleep" and .count == 0 and .unfinished == 1)' \
		'of("histogram")[1].unfinished_max_ns >= 2e8'
	trace cpudist --json --runq -p "$workload" 10ms 1
	expect 'of("histogram") | sum(.unfinished) == 0'
}

# bats test_tags=requires:guest
@test "cpudist --runq shows a thread that has been starved since before the start as unfinished" {
	start workload spin ms=600000 cpu=3 fifo=1 name=starved
	wait_until grep -qx starved "/proc/$last/comm"
	start chrt --fifo 2 taskset -c 3 workload spin ms=600000 name=hog
	wait_until grep -qx hog "/proc/$last/comm"
	trace taskset -c 0 cpudist --json --runq -P --comm starved 0.1 1
	expect 'of("histogram") | length == 1 and (.[0] | .count == 0 and .unfinished == 1 and .unfinished_max_ns >= 1e8)'
}

# bats test_tags=varies:kernel
@test "cpudist -O shows a sleeper as unfinished, but not a zombie" {
	trace cpudist --json -O -P 0.5 1 -- sh -c 'true & exec sleep 5'
	expect 'of("histogram") | sum(.unfinished) == 1'
}

@test "cpudist --cpus shows an unfinished sleep only where it can end" {
	hold_workload sleep cpu=1
	trace cpudist --json -O --cpus 0 -p "$workload" 10ms 1
	expect 'of("histogram") | sum(.unfinished) == 0'
	trace cpudist --json -O --cpus 1 -p "$workload" 10ms 1
	expect 'of("histogram") | sum(.unfinished) == 1'
	trace cpudist --json -O --cpus 0 0.2 1 -- workload sleep us=400000 cpu=1
	expect 'of("histogram") | sum(.unfinished) == 0'
}
