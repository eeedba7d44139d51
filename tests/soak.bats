# All commands at once under load, for SOAK_SECONDS. `dev soak` runs it.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/helpers.bash"

machine_switches() {
	awk '/^ctxt/ { print $2 }' /proc/stat
}

@test "memory and descriptors stay flat, and the counts reconcile" {
	local -A commands=(
		[all]='cpudist -I 1' [tasks]='cpudist -L --runq 1' [migcost]='migcost --interval 1'
		[llcstat]='llcstat --events cs,page-faults --interval 1' [sysflame]='sysflame --cooldown 5 --keep 3 --user'
		[run]="hotprobe run $EXAMPLES/off_cpu_stacks.c --interval 1 --clear")
	local -A pids memory files
	local name switches
	hold_workload sleep count=$((SOAK_SECONDS * 100)) us=1000 stats=workload_stats
	commands[taskwatch]="taskwatch $workload"
	for name in "${!commands[@]}"; do
		# shellcheck disable=SC2086 # A command and its options.
		start_tracer ${commands[$name]} --json
		mv out "$name.json"
		pids[$name]=$tracer
	done
	switches=$(machine_switches)
	release_workload
	start stress-ng --quiet --switch 1 --fork 1 --affinity 2 --timeout "$SOAK_SECONDS"

	sleep $((SOAK_SECONDS / 2))
	wait "${pids[taskwatch]}"
	unset 'pids[taskwatch]'
	for name in "${!pids[@]}"; do
		memory[$name]=$(get_resident_kib "${pids[$name]}") files[$name]=$(count_descriptors "${pids[$name]}")
	done
	wait "$last"
	for name in "${!pids[@]}"; do
		echo "$name: ${memory[$name]} KiB, then $(get_resident_kib "${pids[$name]}"); ${files[$name]} descriptors, then $(count_descriptors "${pids[$name]}")"
		(($(get_resident_kib "${pids[$name]}") < memory[$name] * 5 / 4 + 1024))
		# A capture that is under way has an event for each CPU.
		(($(count_descriptors "${pids[$name]}") <= files[$name] + $(nproc)))
	done
	switches=$(($(machine_switches) - switches))
	kill -INT "${pids[@]}"
	wait "${pids[@]}"

	echo "The kernel counted $switches switches."
	tail --quiet --lines 1 ./*.json
	mv all.json out && expect "(of(\"histogram\") | sum(.count)) + lost | near($switches; 0.001)" "lost < $switches / 100"
	mv llcstat.json out && expect "(of(\"total\") | sum(.references)) + lost | near($switches; 0.001)" "lost < $switches / 100"
	mv taskwatch.json out && expect '(events("off_cpu") | length) + lost | near($stats.switches; 0.001)' 'lost < $stats.switches / 100'
}
