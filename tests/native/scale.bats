# With many tasks and default settings, what each command counts and loses adds up to the kernel's count.
# The runs are too long to be undisturbed. An unreported switch can hide an event from perf too, so where
# that matters the two may differ by perf's own count of such switches.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: sum_field FILE RECORD_TYPE FIELD. jq would take a minute over so many records.
sum_field() {
	awk -v type="\"type\":\"$2\"" -v field="\"$3\":[0-9]+" '
		index($0, type) && match($0, field) { split(substr($0, RSTART, RLENGTH), parts, ":"); total += parts[2] }
		END { print total + 0 }' "$1"
}

# Usage: expect_reconciled FILE COUNTED EXPECTED MAXIMUM_DIFFERENCE
# Each unreported switch can cost one event, so only those may take the losses above 0.1%.
expect_reconciled() {
	echo "$1: counted $2 of $3, and lost $(tail -n 1 "$1" | gojq -c .lost) with $unreported_count unreported switches"
	tail -n 1 "$1" >out
	expect "$2 + lost - $3 | fabs <= $4" \
		"lost <= 0.001 * $3 or (lost == last.lost.unpaired and lost <= ([$4, $unreported_count] | max))"
}

# Traces the held workload, which is named `scaled`, with every command at once and with perf.
trace_with_all() {
	local -A commands=([on_cpu]='cpudist -L' [off_cpu]='cpudist -O -P' [run_queue]='cpudist --runq -L' [migcost]=migcost
		[llcstat]='llcstat -t --events cs,alignment-faults' [taskwatch]='taskwatch --summary' [sysflame]='sysflame --now -s 10m')
	local name count_before tracers=()
	for name in "${!commands[@]}"; do
		# shellcheck disable=SC2086 # A command and its options.
		start_tracer ${commands[$name]} --json --duration 1h --children -p "$workload"
		mv out "$name"
		tracers+=("$tracer")
	done
	mkfifo control acknowledgement
	start "$ROOT/tests/with-tracefs" perf stat --all-cpus -x, -o perf.csv --control fifo:control,acknowledgement --delay -1 \
		-e sched:sched_switch --filter 'prev_comm == "scaled"' -e sched:sched_migrate_task --filter 'comm == "scaled"'
	echo enable >control
	read -r _ <acknowledgement
	count_unreported_switches
	count_before=$unreported_count

	release_workload
	wait "$workload"
	count_unreported_switches
	unreported_count=$((unreported_count - count_before))
	for tracer in "${tracers[@]}"; do
		wait "$tracer"
	done
	kill -INT "$last"
	wait_until grep -q sched_migrate_task perf.csv
}

# Usage: expect_all_reconciled THREAD_COUNT
expect_all_reconciled() {
	local switch_count move_count
	switch_count=$(awk -F, '/sched_switch/ { print $1 }' perf.csv)
	move_count=$(awk -F, '/sched_migrate_task/ { print $1 }' perf.csv)

	expect_reconciled on_cpu "$(sum_field on_cpu histogram count)" "$switch_count" 0
	expect_reconciled run_queue "$(sum_field run_queue histogram count)" "$switch_count" "$unreported_count"
	# No time off the CPU follows a thread's last switch.
	expect_reconciled off_cpu "$(sum_field off_cpu histogram count)" $((switch_count - $1)) 0
	expect_reconciled migcost $(($(sum_field migcost migrations count) + $(sum_field migcost untimed count))) "$move_count" "$unreported_count"
	expect_reconciled llcstat "$(sum_field llcstat total references)" "$switch_count" $((2 * unreported_count))
	echo "taskwatch: $(sum_field taskwatch summary switches) switches, $(sum_field taskwatch summary migrations) moves, $(tail -n 1 taskwatch)"
	(($(sum_field taskwatch summary switches) == switch_count))
	expect "$(sum_field taskwatch summary migrations) - $move_count | fabs <= $unreported_count"
	(($(grep -c '"type":"summary"' taskwatch) == $1))
	cp sysflame out
	expect 'of("incident")[0] | .drawn + .lost + .idle + .user + .filtered == .taken' 'last.lost.buffer_full == null'
}

@test "20,000 threads that wake at once" {
	hold_workload burst tasks=20000 count=0 yields=3 name=scaled
	trace_with_all
	expect_all_reconciled 20001
}

@test "19,000 live processes that wake at once" {
	hold_workload burst tasks=19000 process=1 count=0 yields=3 name=scaled
	trace_with_all
	expect_all_reconciled 19001
}

@test "100,000 short-lived processes, each with a row of its own although their IDs wrap" {
	hold_workload forks count=100000 name=scaled
	trace_with_all
	expect_all_reconciled 100001
	(($(grep '"type":"task"' llcstat | grep -vc "\"pid\":$workload,") >= 100000 - unreported_count))
}
