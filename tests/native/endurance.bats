# Many tasks and many incidents, in flat memory.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "cpudist -P and -L follow 30,000 short-lived processes in bounded memory" {
	local options
	for options in -P '-L --runq'; do
		hold_workload forks count=30000 name=storm
		# shellcheck disable=SC2086 # Options.
		start_tracer cpudist --comm storm $options 0.1
		release_workload
		wait "$workload"
		(($(awk '/^VmHWM/ { print $2 }' "/proc/$tracer/status") < 12000))
		stop_tracer
	done
}

has_incidents() {
	(($(grep -c '"incident"' out) >= $1))
}

@test "hundreds of incidents leave sysflame's memory and descriptors flat, and only its own files are removed" {
	mkdir captures
	touch captures/{19990101_000000.svg,19990101_000000.folded,notes.txt}
	start workload zero ms=600000 cpu=1
	start_tracer sysflame --json -i 20ms -s 10ms -g 1 --cooldown 0 --keep 5 --cpus 1 --output-dir captures
	wait_until has_incidents 30
	local peak count
	peak=$(awk '/^VmHWM/ { print $2 }' "/proc/$tracer/status") count=$(count_descriptors "$tracer")
	wait_until has_incidents 230
	(($(awk '/^VmHWM/ { print $2 }' "/proc/$tracer/status") < peak + 1500 && $(count_descriptors "$tracer") <= count + 3))
	stop_tracer
	(($(find captures -name '*.diff.svg' | wc -l) <= 5))
	[[ $(find captures -type f ! -name '*.diff.svg' | wc -l) == $((5 * 2 + 3)) && -e captures/19990101_000000.folded ]]
}

@test "an episode's first capture is the last that sysflame removes" {
	start workload zero ms=600000 cpu=1
	trace sysflame --json -i 2 -s 0.1 -g 1 --cooldown 0 --keep 2 --count 4 --cpus 1
	gojq -r 'select(.type == "incident").folded' out | sed -n '1p; 4p' | sort | diff - <(printf '%s\n' [0-9]*.folded | sort)
}

@test "sysflame's cooldown spaces its captures" {
	start workload zero ms=600000 cpu=1
	trace sysflame --json -i 0.1 -s 0.1 --cooldown 1 --count 2 --cpus 1
	expect 'of("incident") | .[1].time_ns - .[0].time_ns >= 1.1e9'
}

@test "a low limit on open files is no obstacle" {
	ulimit -Sn 12
	trace llcstat --json --events cs,faults 1ms
	expect 'last.type == "end"'
}

@test "a second signal ends a run whose reader has stalled" {
	mkfifo pipe
	exec 9<>pipe
	start workload pingpong count=100000000
	start taskwatch "$last" >pipe
	wait_until grep -qs pipe_write "/proc/$last/wchan"
	kill -TERM "$last"
	sleep 1.2
	kill -TERM "$last"
	wait "$last" || (($? == 143))
}

@test "a time namespace changes no result" {
	trace unshare --time --monotonic 100000 --fork taskwatch --json -- workload sleep count=20
	expect 'events("off_cpu") | length >= 20' 'of("summary")[0].wall_ns < 1e10'
}

@test "--prometheus replaces nothing but a regular file" {
	mkfifo pipe
	expect_failure 1 'pipe is not a regular one' cpudist --prometheus pipe
	[[ -p pipe ]]
}

@test "taskwatch and run keep up on a CPU that is crowded, and the command's priority is its own" {
	local spinner
	for spinner in {1..30}; do
		start workload spin ms=600000 cpu=0 name="spinner$spinner"
	done
	trace taskset -c 0 taskwatch --json --summary -- workload pingpong count=50000 cpu=1
	expect 'last.lost.buffer_full == null' 'of("summary") | sum(.switches) >= 100000'
	taskset -c 0 hotprobe run "$PROBES/flood.c" -- sh -c 'nice; ps -o ni= -p $PPID' >out 2>err
	expect_lines out '^0$' '^-20$'
}
