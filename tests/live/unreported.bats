# Events that the kernel does not report, as if by programs that do nothing while one task runs.
# bats file_tags=requires:guest
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: trace_blind FUNCTION COMMAND... The function is blind to a task that spins on CPU 1.
trace_blind() {
	local name
	name=$(printf hidden | od -An -tx8 | tr -d ' ')
	"$2" --source |
		sed "/^int $1(/,/^{/ s/^{/{ u64 name[2] = {}; bpf_get_current_comm(name, 16); if (name[0] == 0x$name \&\& ${is_event-1}) return 0;/" >blind.c
	# Its priority keeps the machine's other tasks from taking its place.
	start nice -n -20 workload spin ms=600000 cpu=1 name=hidden
	wait_until grep -qx hidden "/proc/$last/comm"
	trace_until_finished "${@:2}" --json --program blind.c
}

hold_sleeper() {
	hold_workload sleep count=20 us=10000 cpu=1 fifo=1 then_wait=1
}

@test "cpudist counts an interval whose start was not reported as lost, and gives it no length" {
	hold_sleeper
	trace_blind measure_on_cpu cpudist
	expect 'last.lost.unpaired >= 15' 'of("histogram")[0] | .total_ns < 1e7'
}

@test "cpudist -O counts an arrival that was not reported as lost" {
	hold_sleeper
	trace_blind measure_off_cpu cpudist -O
	expect 'last.lost.unpaired >= 15' 'of("histogram")[0].count + last.lost.unpaired == 20'
}

@test "cpudist --runq counts a wake-up that was not reported as lost" {
	hold_sleeper
	trace_blind on_waking cpudist --runq
	expect 'last.lost.unpaired >= 15' 'of("histogram")[0].count + last.lost.unpaired == 21'
}

@test "cpudist --runq counts a task's first wait, too, if its end was not reported" {
	hold_workload sleep count=3 us=10000 cpu=1 fifo=1 then_wait=1
	trace_blind measure_off_cpu cpudist --runq
	expect 'last.lost.unpaired >= 1' 'of("histogram")[0].count + last.lost.unpaired == 4'
}

@test "migcost counts a thread's first move, too, if its end was not reported" {
	hold_workload sleep count=1 cpu=0 fifo=1 then_wait=1
	wait_until grep -q '^State:.S' "/proc/$workload/status"
	taskset -pc 1 "$workload"
	trace_blind on_switch migcost -f 0 -t 1
	expect '(of("migrations") | sum(.count)) + last.lost.unpaired == 1'
}

@test "migcost counts a move whose end was not reported as lost" {
	hold_workload hop count=50 spin_ms=1 cpu=0 fifo=1 then_wait=1
	trace_blind on_switch migcost -f 0 -t 1
	expect 'last.lost.unpaired >= 25' '(of("migrations") | sum(.count)) + last.lost.unpaired == 50'
}

@test "migcost and taskwatch count a migration whose move was not reported" {
	local command
	for command in migcost taskwatch; do
		"$command" --source | sed '/^int on_migrate(/,/^{/ s/^{/{ if (bpf_ktime_get_ns()) return 0;/' >blind.c
		hold_workload hop count=10 spin_ms=1 cpu=0 then_wait=1
		trace_until_finished "$command" --json --program blind.c
		mv out "$command"
	done
	cat migcost taskwatch >out
	expect 'of("migrations") | map([.kind, .count, .leave_ns, .mean_ns > 0]) == [["forced", 10, null, true], ["forced", 10, null, true]]' \
		'of("summary")[0].migrations == 20' 'of("end") | all(.lost == {})'
}

@test "llcstat counts the events around an unreported switch as lost, and gives them to no task" {
	hold_workload faults count=3000 cpu=1 fifo=1 then_wait=1
	# Without a next task it is the command's poll, which no kernel hides.
	# The delay outlasts the polls of the first three seconds, which would end the lost interval early.
	delay_seconds=3.5 is_event='ctx->args[2]' trace_blind on_switch llcstat --events page-faults,major-faults
	expect 'of("total")[0].references + last.lost.unpaired | near(3000; 0.01)' 'last.lost.unpaired >= 3000'
}

@test "taskwatch marks a wake-up that was not reported, and does not take the sleep for a wait" {
	hold_sleeper
	trace_blind on_waking taskwatch
	expect 'events("gap") | length >= 15 and all(.tid == $workload and .lost == 1)' \
		'(events("gap") | length) == last.lost.unpaired' \
		'of("summary")[0] | .unknown_ns >= 1.5e8 and .waiting_ns < 5e7'
}
