source "$BATS_TEST_DIRNAME/../helpers.bash"

has_reloads() {
	(($(grep -c '"reload"' out) >= $1))
}

# Usage: print_probe VERSION
print_probe() {
	cat <<-END
		BPF_PERCPU_ARRAY(switches_$1, u64, 1);
		RAW_TRACEPOINT_PROBE(sched_switch) {
			if (bpf_get_current_pid_tgid() >> 32 == PID) switches_$1.increment(0);
			return 0;
		}
	END
}

# bats test_tags=varies:kernel
@test "--watch counts each event once across reloads" {
	local reload reference
	print_probe 0 >probe.c
	hold_workload pingpong count=1000000000 cpu=0
	start_tracer hotprobe run --json probe.c -p "$workload"
	mv out reference
	reference=$tracer
	start_tracer hotprobe run --json --watch probe.c -p "$workload"
	release_workload
	for reload in {1..10}; do
		print_probe 0 >new.c
		mv new.c probe.c
		wait_until has_reloads "$reload"
	done
	kill "$workload"
	wait "$tracer"
	wait "$reference"
	expect "[of(\"map\")[].entries[0].value] | length == 11 and add > 1000 and
		add == $(gojq 'select(.type == "map").entries[0].value' reference)"
}

@test "--watch follows its path when a directory on it is replaced" {
	mkdir -p outer/inner replacement/inner
	print_probe 0 >outer/inner/probe.c
	print_probe 1 >replacement/inner/probe.c
	start_tracer env --chdir outer hotprobe run --json --watch inner/probe.c
	mv outer former
	mv replacement outer
	wait_until has_reloads 1
	rm -r outer/inner
	mkdir outer/inner
	print_probe 2 >new.c
	mv new.c outer/inner/probe.c
	wait_until has_reloads 2
	stop_tracer
	expect 'of("map") | map(.name) | unique == ["switches_0", "switches_1", "switches_2"]'
}
