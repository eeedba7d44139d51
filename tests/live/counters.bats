# Hardware counters, against perf stat. QEMU's PMU counts cycles and instructions, but no cache events.
# bats file_tags=requires:guest, requires:pmu
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

WORKLOAD_MS=4000

# The emulated counters also count on an idle CPU, which has no tick to reset the kernel's limit of
# samples for each tick. And the kernel lowers that limit when an emulated interrupt takes too long.
lift_sample_rate_limit() {
	sysctl -q kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate=10000000 kernel.perf_cpu_time_max_percent=0
}

# perf stat counts from the exec, which is also when a copy of the workload gets the name `counted`.
# Usage: trace_beside_perf EVENTS WORKLOAD COMMAND...
trace_beside_perf() {
	lift_sample_rate_limit
	cp "$WORKLOAD" counted
	trace "${@:3}" --json --comm counted -- perf stat -x, -o perf.csv -e "$1" ./counted "$2" ms="$WORKLOAD_MS"
}

get_perf_count() {
	awk -F, -v event="$1" '$3 == event { print $1 }' perf.csv
}

@test "llcstat counts cycles and instructions as perf stat does" {
	trace_beside_perf cycles,instructions spin llcstat --events cycles,instructions
	expect "of(\"total\")[0].references | near($(get_perf_count cycles); 0.01)" \
		"of(\"total\")[0].misses | near($(get_perf_count instructions); 0.01)" 'lost == 0'
}

# Some samples are skipped, on any of the CPUs, as during llcstat's own map system calls.
@test "llcstat -c samples cycles and instructions as perf stat counts them" {
	# In turn: the emulated PMU can stop interrupting when perf's counters are added to sampling ones.
	# The period is long, because the kernel stops the PMU during each sample's interrupt.
	lift_sample_rate_limit
	cp "$WORKLOAD" counted
	./counted spin ms=1
	perf stat -x, -o perf.csv -e cycles,instructions ./counted spin ms="$WORKLOAD_MS"
	trace llcstat --json --events cycles,instructions -c 2000000 -- ./counted spin ms="$WORKLOAD_MS"
	expect "of(\"total\")[0].references | . % 2000000 == 0 and near($(get_perf_count cycles); 0.02)" \
		"of(\"total\")[0].misses | . % 2000000 == 0 and near($(get_perf_count instructions); 0.02)" \
		'last.lost | del(.skipped) == {}' "lost <= 0.02 * $(get_perf_count cycles)"
}

# The run is long against the 10 ms resolution of /proc/stat, from which the weights come.
@test "sysflame samples the cycle counter, and its samples add up to perf stat's time" {
	trace_beside_perf task-clock zero sysflame --now --user -f 200 -s 1m
	expect 'first.source == "cycles"' "of(\"incident\")[0].samples | near($(get_perf_count task-clock) / 1000 * 200; 0.03)" 'lost == 0'
	expect_share ./*.folded '^counted;.*;vfs_read' 0.8
}
