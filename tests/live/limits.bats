source "$BATS_TEST_DIRNAME/../helpers.bash"

# One pair would take many minutes.
LONG_BENCH=(migcost --json --bench --rounds 1000000 --working-set 16M)

@test "migcost --bench ends within a pair at --duration, and reports the rounds so far" {
	trace timeout -s KILL "$WAIT_TIMEOUT_SECONDS" "${LONG_BENCH[@]}" -f 0 -t 1 --duration 0.5
	expect 'last.type == "end"' 'of("refill") | length == 1 and .[0].refill_ns != null'
}

is_pinned_to_cpu_1() {
	grep -qx $'Cpus_allowed_list:\t1' "/proc/$1/status"
}

has_exited() {
	! kill -0 "$1" 2>/dev/null
}

@test "migcost --bench ends within a pair at SIGINT" {
	start_tracer "${LONG_BENCH[@]}" -f 0 -t 1
	wait_until is_pinned_to_cpu_1 "$tracer"
	kill -INT "$tracer"
	wait_until has_exited "$tracer"
	wait "$tracer"
	expect 'last.type == "end"' 'of("refill") | length == 1'
}

# Raises the descriptor limit one at a time until the command works. Each failure must name the limit.
expect_descriptor_limit_errors() {
	local limit
	trace "$@" --duration 1ms
	# LeakSanitizer never exits if it cannot open a file.
	export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0
	for ((limit = 4; limit <= 64; limit++)); do
		if prlimit --nofile="$limit" "$@" --duration 1ms >out 2>err 3>&- 4>&-; then
			((limit > 4))
			return
		fi
		# shellcheck disable=SC2016 # The backquotes are part of the message.
		expect_lines err 'Too many open files; raise the limit with `ulimit -n`$'
		expect_no_line err 'pidfd|sysfs|verifier'
	done
}

@test "a lack of descriptors is reported as that, at each step of the start" {
	hold_workload sleep count=1
	expect_descriptor_limit_errors taskwatch --summary "$workload"
	expect_descriptor_limit_errors hotprobe run "$PROBES/switches.c"
}
