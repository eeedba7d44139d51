# Probe text: good, odd and bad.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# A probe that stores EXPRESSION in the map `result` at a switch.
probe_storing() {
	printf 'BPF_ARRAY(result, s64, 1);\nRAW_TRACEPOINT_PROBE(sched_switch)\n{\n\ts64 value = %s;\n\tint zero = 0;\n\tresult.update(&zero, &value);\n\treturn 0;\n}\n' "$1"
}

has_lines() {
	(($(grep -c -- "$2" "$3") >= $1))
}

@test "--source leaves the parameters, and --ebpf has their values" {
	migcost --source >out
	expect_lines out 'cpu_matches\(FROM, '
	migcost --ebpf -f 3 -t 500 -p 4000000 >out
	expect_lines out 'cpu_matches\(3, ' 'cpu_matches\(500, ' 'id_matches\(4000000, '
}

@test "an edited copy whose maps no longer fit says which, and one with a new probe attaches it" {
	cpudist --ebpf | sed 's/__u64 total_ns, max_ns;/__u64 extra, total_ns, max_ns;/' >edited.c
	expect_failure 1 "the map 'histograms' has 4-byte keys and [0-9]+-byte values, but the command needs" cpudist --program edited.c
	cpudist --source | sed 's/\bcpu_states\b/renamed/' >edited.c
	expect_failure 1 "no map 'cpu_states'" cpudist --program edited.c
	cpudist --source >edited.c
	echo 'TRACEPOINT_PROBE(sched, sched_process_exit) { if (args->pid == PID) count_losses(LOSS_UNPAIRED, 5); return 0; }' >>edited.c
	run_undisturbed trace cpudist --program edited.c -- true
	expect_lines out '^Lost 5 events whose partner never came \(unpaired\): [0-9.]+% of [0-9]+$'
}

@test "a parameter needs no new compile, unless C needs it to be a constant" {
	probe_storing 'N * 2' >late.c
	trace hotprobe run --json late.c --set N=1 -- sleep 0.01
	trace hotprobe run --json late.c --set N=-4000000000 -- sleep 0.01
	expect 'first.cached and entries("result")[0].value == -8000000000'

	local expression
	for expression in '({ char sized[N]; sizeof(sized); })' $'\n#if N == 24\n24\n#else\n8\n#endif\n' '(int)(ctx->args[0] & 0) - 1 + N * 3 / 3 + 1'; do
		probe_storing "$expression" >constant.c
		trace hotprobe run --json constant.c --set N=8 -- sleep 0.01
		trace hotprobe run --json constant.c --set N=24 -- sleep 0.01
		expect 'entries("result")[0].value == 24'
		trace hotprobe run --json constant.c --set N=8 -- sleep 0.01
		expect 'first.cached and entries("result")[0].value == 8'
	done
}

@test "text with CRLF and a byte-order mark runs as the clean file does" {
	{
		printf '\xef\xbb\xbf#define SUM(a, b) \\\n\t((a) + (b))\n// attach: other=rawtracepoint:sched_wakeup\n\n'
		probe_storing 'SUM(1, 2)'
		echo 'int other(void *ctx) { return 0; }'
	} | sed 's/$/\r/' >windows.c
	trace hotprobe run --json windows.c -- sleep 0.01
	expect 'first.functions == 2 and entries("result")[0].value == 3'
}

@test "an empty file, a binary one, an include cycle, and text with nothing to attach get clear errors" {
	echo '/* nothing */' >empty.c
	expect_failure 1 'empty.c is empty' hotprobe run empty.c
	expect_failure 1 'is a binary file' hotprobe run "$WORKLOAD"
	expect_failure 1 'larger than the limit of 1024 KiB' hotprobe run /dev/zero
	echo '#include "b.h"' >a.c
	echo '#include "a.c"' >b.h
	expect_failure 1 'a.c:1: b.h includes itself' hotprobe run a.c
	expect_failure 1 'no function to attach: .*--attach f=SPEC' hotprobe run -e 'int f(void *ctx) { return 0; }'
	expect_failure 1 'no function to attach' hotprobe run -e 'BPF_HASH(lonely);'
}

@test "maps that are not supported, or too large, are refused by name" {
	local map
	for map in 'BPF_DEVMAP(odd, 4)' 'BPF_CGROUP_ARRAY(odd, 4)' 'BPF_PERF_ARRAY(odd, 4)' 'BPF_HASH(odd, u64, u64, 100000000)'; do
		expect_failure 1 "the map 'odd' (is|would take)" hotprobe run -e "$map; RAW_TRACEPOINT_PROBE(sched_switch) { return 0; }"
	done
}

@test "errors point at the user's own line: after a tracepoint, in a header, and from the verifier" {
	printf 'TRACEPOINT_PROBE(sched, sched_switch) { return args->nonesuch; }\n' >one.c
	expect_failure 1 "^one.c:1:54: error: no member named 'nonesuch'" hotprobe run one.c
	printf '\n\nstatic int helper(void) { return 1 }\n' >mine.h
	printf '#include "mine.h"\nint f(void *ctx) { return 0; }\n' >two.c
	expect_failure 1 '^mine.h:3:' hotprobe run two.c
	printf 'TRACEPOINT_PROBE(sched, sched_switch)\n{\n\tfor (;;)\n\t\tbpf_ktime_get_ns();\n}\n' >loop.c
	expect_failure 1 'loop.c:[34]:[0-9]+: the kernel refused' hotprobe run --check loop.c
	expect_lines err 'bound the loop'
	printf 'int f(void *ctx)\n{\n\tchar big[600];\n\tbpf_get_current_comm(big, sizeof(big));\n\treturn 0;\n}\n' >stack.c
	expect_failure 1 'stack.c:[1-9]:[0-9]+: .*stack limit' hotprobe run --check stack.c
	expect_lines err 'BPF_PERCPU_ARRAY'
}

@test "with BTF alone, kernel structs are read, and a macro that it does not determine gets the advice to install headers" {
	printf '#include <linux/fs.h>\n#include <net/sock.h>\nstruct file_lock { int mine; };\nint f(struct pt_regs *ctx, struct file *file, struct sock *sk)
		{ return file->f_path.dentry->d_name.len + sk->__sk_common.skc_family + TCP_CLOSE + sizeof(struct file_lock); }\n' >structs.c
	trace hotprobe run --check --headers btf structs.c
	probe_storing HZ >macro.c
	expect_failure 1 "undeclared identifier 'HZ'" hotprobe run --headers btf macro.c
	expect_lines err "install the kernel's headers"
}

@test "--watch swaps in a good edit after reporting the old maps, and outlasts a broken one" {
	echo '#define VALUE 1' >value.h
	{ echo '#include "value.h"' && probe_storing VALUE; } >probe.c
	start_tracer hotprobe run --json --watch probe.c
	sed 's/= VALUE/= VALUE + 10/' probe.c >probe.c.new
	mv probe.c.new probe.c
	wait_until has_lines 1 '"reload"' out
	echo '#define VALUE (' >value.h
	wait_until grep -q 'The probes from before go on' err
	echo '#define VALUE 2' >value.h
	wait_until has_lines 2 '"reload"' out
	sleep 0.05
	stop_tracer
	expect 'map(.entries[0].value // .type) == ["start", 1, "reload", 11, "reload", 12, "end"]'
	expect_lines err '^probe.c:5:[0-9]+: error'
}

@test "a hundred reloads leak nothing" {
	local reload memory count
	# Two texts in turn, so that all but the first come from the cache.
	{ echo 'BPF_PERF_OUTPUT(a); BPF_RINGBUF_OUTPUT(b, 8);' && probe_storing 0; } >0.c
	sed 's/= 0;/= 1;/' 0.c >1.c
	cp 0.c probe.c
	start_tracer hotprobe run --json --watch --clear probe.c
	for reload in {1..100}; do
		cp $((reload % 2)).c new.c
		mv new.c probe.c
		wait_until has_lines "$reload" '"reload"' out
		if ((reload == 10)); then
			sleep 0.5
			memory=$(get_resident_kib "$tracer") count=$(count_descriptors "$tracer")
		fi
	done
	sleep 0.5
	(($(count_descriptors "$tracer") == count && $(get_resident_kib "$tracer") < memory + 512))
}

@test "an increment is counted in any kind of map, and one past an array's end is a loss" {
	cat >probe.c <<-'END'
		BPF_PERCPU_HASH(per_cpu, u32, u64);
		BPF_TABLE("lru_hash", u32, u16, recent, 1024);
		BPF_HISTOGRAM(slots);
		// attach: count=rawtracepoint:sched_process_exit
		// attach: count=rawtracepoint:sched_process_exit
		int count(void *ctx) {
			if (bpf_get_current_pid_tgid() >> 32 != PID) return 0;
			per_cpu.increment(1); recent.atomic_increment(2, 5); slots.increment(100);
			return 0;
		}
	END
	trace hotprobe run --json probe.c -- true
	expect 'entries("per_cpu") == [{key: 1, value: 1}]' 'entries("recent") == [{key: 2, value: 5}]' 'last.lost == {table_full: 1}'
}

@test "an array is sent whole, and what could be decoded wrongly is refused" {
	local start='BPF_RINGBUF_OUTPUT(out, 8); RAW_TRACEPOINT_PROBE(sched_process_exit) { if (bpf_get_current_pid_tgid() >> 32 != PID) return 0;'
	trace hotprobe run --json -e "$start u64 all[3]; for (int i = 0; i < 3; i++) all[i] = i + 1; out.ringbuf_output(all, sizeof(all), 0); return 0; }" -- true
	expect 'of("event")[0].data == [1, 2, 3]'
	expect_failure 1 'does not tell its map' hotprobe run -e "BPF_STACK_TRACE(a, 8); BPF_STACK_TRACE(b, 8); BPF_HASH(h, kstack_t); $start return 0; }"
}

@test "--clear leaves start times and what --keep names, and says so" {
	trace hotprobe run --json --clear --keep kept -e 'BPF_ARRAY(start, u64, 1); BPF_ARRAY(total, u64, 1); BPF_ARRAY(kept, u64, 1);
		RAW_TRACEPOINT_PROBE(sched_switch) { int zero = 0; u64 now = bpf_ktime_get_ns(), *since = start.lookup(&zero);
			if (since) { total.increment(0, now - *since); *since = now; } return 0; }' -- sleep 0.01
	expect 'of("map") | map({(.name): .cleared}) | add == {start: false, total: true, kept: false}'
}
