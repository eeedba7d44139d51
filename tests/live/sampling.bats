# What the commands that sample have in common.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

restore_machine() {
	[[ ! -v sample_rate ]] || sysctl -q kernel.perf_event_max_sample_rate="$sample_rate"
	[[ ! -v online_file ]] || echo 1 >"$online_file"
}

# Traces for 0.5 s, while CPU 1 is in map system calls. cpu-clock counts all the time on each CPU,
# so its total lies between $minimum_ns and $maximum_ns.
trace_beside_map_lookups() {
	local cpu_count start_us
	cpu_count=$(getconf _NPROCESSORS_ONLN)
	# This fills the cache, which keeps the compile out of the maximum.
	"$@" --duration 1ms >out 2>err
	start nice -n -10 workload map_lookups ms=600000 cpu=1
	start_us=${EPOCHREALTIME/[.,]/}
	trace "$@" --json --interval 0.1 --duration 0.5
	maximum_ns=$((cpu_count * (${EPOCHREALTIME/[.,]/} - start_us) * 1000))
	minimum_ns=$((cpu_count * 490000000))
}

# bats test_tags=varies:kernel
@test "llcstat -c counts the events of skipped samples, so that counted and lost are the kernel's count" {
	trace_beside_map_lookups llcstat -c 5000000 --events alignment-faults,cpu-clock
	expect 'last.lost.skipped | . > 0 and . % 5000000 == 0' 'of("total") | sum(.misses) > 0' \
		"(of(\"total\") | sum(.misses)) + last.lost.skipped | . >= $minimum_ns and . <= $maximum_ns"
}

@test "run counts the samples that the kernel skips" {
	trace_beside_map_lookups hotprobe run "$PROBES/samples.c" --attach count=profile:200
	expect 'last.lost.skipped > 0' 'entries("runs")[0].value > 0' \
		"(entries(\"runs\")[0].value + last.lost.skipped) * 5000000 | . >= $minimum_ns and . <= $maximum_ns"
}

# bats test_tags=requires:guest
@test "llcstat -c and run sample idle CPUs without ticks throughout" {
	sample_rate=$(sysctl -n kernel.perf_event_max_sample_rate)
	sysctl -q kernel.perf_event_max_sample_rate=2000
	trace llcstat --json -c 25000000 --events cpu-clock,alignment-faults 1
	expect 'last.lost.throttled == null' "of(\"total\")[0].references >= $(nproc) * 0.9e9"
	trace hotprobe run --json "$PROBES/samples.c" --attach count=profile:40 --duration 1
	expect 'last.lost.throttled == null' "entries(\"runs\")[0].value >= $(nproc) * 36"
}

has_own_network() {
	[[ ! /proc/$1/ns/net -ef /proc/self/ns/net ]]
}

# A guest's 9p root does not survive a suspend, so this has only its effects: a CPU goes offline and
# returns with no uevent, and the wall clock is stepped.
# bats test_tags=requires:guest
@test "llcstat and sysflame cover every CPU after a resume" {
	# The kernel sends no uevent to a network namespace of another user namespace.
	start unshare --user --net sleep 1h
	wait_until has_own_network "$last"
	local without_uevents=(nsenter --net="/proc/$last/ns/net") tracers=()
	start_tracer "${without_uevents[@]}" llcstat --json --events page-faults,major-faults --comm faulter 1h
	mv out counted
	tracers+=("$tracer")
	start_tracer "${without_uevents[@]}" sysflame --json --now -s 10m --cpus 2 --comm reader
	tracers+=("$tracer")
	online_file=/sys/devices/system/cpu/cpu2/online
	echo 0 >"$online_file"
	echo 1 >"$online_file"
	date --set=now >/dev/null
	sleep 0.3
	workload faults count=5000 cpu=2 name=faulter
	workload zero ms=500 cpu=2 name=reader
	kill -INT "${tracers[@]}"
	wait "${tracers[@]}"
	cat counted >>out
	expect 'of("task") | sum(select(.cpu == 2).references) | near(5000; 0.02)' \
		'of("incident")[0].samples | . >= 50 and . <= 130'
}
