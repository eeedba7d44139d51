# What sysflame's graphs and summaries claim.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "sysflame writes no differential graph without a baseline, and its title names the task filter" {
	start workload zero ms=600000 cpu=1 name=reader
	trace sysflame -i 10 -g 0 -s 1m --count 1 --cpus 1 --comm reader -p "$last" --duration 0.7
	expect_lines out 'FUNCTIONS THAT RAN MOST'
	expect_no_line out 'GREW|diff\.svg'
	expect_lines ./*[0-9].svg ">Kernel time on CPU 1, PID $last, comm reader<"
}

@test "a CPU that is always at the threshold gets a baseline" {
	start workload zero ms=600000 cpu=1
	trace sysflame --json -i 0.1 -g 0 -s 0.3 --watch-freq 200 --cooldown 0.5 --count 2 --cpus 1
	expect 'of("incident")[1] | .has_baseline and .diff_svg != null'
}

# bats test_tags=requires:guest
@test "sysflame writes no graph without samples" {
	trace sysflame --now -s 0.1 --comm absent --output-dir captures
	expect_lines out 'No graph was written'
	[[ -z $(ls -A captures) ]]
}

# bats test_tags=varies:kernel
@test "samples that the kernel skips during map system calls are counted, and drawn as lost" {
	start workload map_lookups ms=600000 cpu=1
	trace sysflame --json --now -s 0.5 -f 400 --cpus 1
	expect 'last.lost.skipped > 0 and last.lost.skipped == of("incident")[0].lost' \
		'of("incident")[0].taken >= 180' \
		'of("incident")[0] | .taken <= (.time_ns - .start_ns) * 400 / 1e9 + 1'
	expect_lines ./*.folded '^\[lost\] [0-9]+$'
}

# bats test_tags=requires:guest
@test "skipped samples before and after the trigger keep a spike's duration" {
	start_tracer taskset -c 0 sysflame --json -i 0.5 -g 80 -s 0.3 --watch-freq 100 --count 1 --cpus 1
	start workload map_lookups ms=600000 cpu=1
	wait "$tracer"
	# The trigger comes after 0.4 to 0.65 s of the workload, and the capture takes 0.3 s.
	expect 'of("incident")[0] | .lost > 0 and .samples >= 130 and .samples <= 200'
}

restore_machine() {
	[[ ! -v sample_rate ]] || sysctl -q kernel.perf_event_max_sample_rate="$sample_rate"
	[[ ! -v stack_limit ]] || sysctl -q kernel.perf_event_max_stack="$stack_limit"
	[[ ! -v rps_cpus ]] || echo 0 >"$rps_cpus"
}

# bats test_tags=requires:guest
@test "sysflame marks a kernel stack that reaches kernel.perf_event_max_stack" {
	stack_limit=$(sysctl -n kernel.perf_event_max_stack)
	sysctl -q kernel.perf_event_max_stack=3
	trace sysflame --json --now -s 1m -- workload zero ms=200
	expect_share ./*.folded '^workload;[[]truncated[]];[^;]+;[^;]+;[^;]+$' 0.8
}

# bats test_tags=requires:guest
@test "with a task filter, softirq load on an idle CPU still reaches the threshold" {
	rps_cpus=/sys/class/net/lo/queues/rx-0/rps_cpus
	echo 8 >"$rps_cpus"
	start_tracer taskset -c 1 sysflame --json -i 1 -s 0.1 -g 25 --count 1 --cpus 3 --comm absent --duration 5
	start workload flood ms=600000 sockets=100 us=2000 cpu=0
	wait "$tracer"
	expect 'of("incident")[0] | .cpus == [3] and .drawn == 0 and .filtered > 0'
}

# bats test_tags=requires:guest, varies:kernel
@test "an idle CPU without ticks is sampled throughout, and only a frequency above the limit is too fast" {
	sample_rate=$(sysctl -n kernel.perf_event_max_sample_rate)
	sysctl -q kernel.perf_event_max_sample_rate=2000
	trace taskset -c 0 sysflame --json --now -f 49 -s 1.5 --cpus 3
	expect 'lost == 0' 'of("incident")[0].idle >= 70'
	trace taskset -c 0 sysflame --json --now -f 4000 -s 0.1 --cpus 3
	expect 'last.lost.throttled > 0'
}

@test "sysflame --event takes only the events that measure time" {
	expect_failure 2 "event is 'page-faults', but must be cycles or cpu-clock" sysflame --event page-faults
}

# bats test_tags=requires:guest
@test "sysflame --event cycles fails without a PMU, and does not fall back" {
	expect_failure 1 'event cycles: .*use --event cpu-clock' sysflame --now --event cycles
	trace sysflame --json --now -s 0.1 --event cpu-clock
	expect 'first.source == "cpu-clock"'
}

# bats test_tags=requires:guest, requires:pmu
@test "sysflame --event cpu-clock overrides the cycle counter" {
	trace sysflame --json --now -s 0.1 --event cpu-clock
	expect 'first.source == "cpu-clock"'
}

@test "a service whose --prometheus file is read-only is told where it can write" {
	mkdir metrics
	RUNTIME_DIRECTORY=/run/sysflame expect_failure 1 'Read-only file system; .* a file in /run/sysflame$' \
		unshare --mount sh -c 'mount -t tmpfs -o ro none metrics && exec sysflame --prometheus metrics/sysflame.prom'
}
