# The commands against the kernel's own counts, with no tolerance, and against each other.
# bats file_tags=requires:guest, varies:scheduler, varies:architecture
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

get_switch_count() {
	awk '/ctxt_switches/ { total += $2 } END { print total }' "/proc/$workload/status"
}

@test "cpudist, migcost, taskwatch and llcstat each count exactly the switches and migrations of one workload" {
	local -A commands=([on_cpu]='cpudist 1h' [off_cpu]='cpudist -O 1h' [run_queue]='cpudist --runq 1h' [migcost]=migcost
		[taskwatch]='taskwatch --summary' [llcstat]='llcstat --events cs,page-faults 1h')
	local name tracers=() switch_count
	# Intervals are long, because each command's time stamps are later by the others' emulated probes.
	start workload sleep count=1000000 spin_us=60000 us=30000 cpu=1 fifo=2 name=competitor
	hold_workload hop count=10 spin_ms=50 cpu=0 fifo=1 then_wait=1
	for name in "${!commands[@]}"; do
		# shellcheck disable=SC2086 # A command and its options.
		start_tracer ${commands[$name]} --json -p "$workload"
		mv out "$name"
		tracers+=("$tracer")
	done
	switch_count=$(get_switch_count)
	release_workload
	wait_until grep -q finished held
	wait_until grep -q '^State:.S' "/proc/$workload/status"
	switch_count=$(($(get_switch_count) - switch_count))
	kill -INT "${tracers[@]}"
	wait "${tracers[@]}"

	# The first sleep began before the trace, and the last has not ended.
	cat on_cpu off_cpu run_queue migcost taskwatch llcstat >out
	expect "of(\"histogram\") | map(.count) == [$switch_count, $switch_count - 1, $switch_count]" \
		"of(\"summary\") | map([.switches, .migrations]) == [[$switch_count, 20]]" \
		"of(\"total\")[0].references == $switch_count" \
		'of("migrations") | map([.from, .to, .count]) == [[0, 1, 10], [1, 0, 10]]' \
		'of("summary")[0].waiting_ns as $waited | of("histogram")[2].total_ns | near($waited; 0.02)' \
		'of("summary")[0].running_ns as $ran | of("histogram")[0].total_ns | near($ran; 0.02)' \
		'of("histogram")[2].total_ns as $waited | of("migrations") + of("stayed") | sum(.count * (.leave_ns + .arrive_ns)) | near($waited; 0.05)' \
		'of("end") | length == 6 and all(.lost == {})'
}
