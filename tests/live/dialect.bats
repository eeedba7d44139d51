# What a program of `hotprobe run` can contain, and what the compile helper proves about it.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# The start of a function that runs once, when the traced command exits.
ON_EXIT='RAW_TRACEPOINT_PROBE(sched_process_exit) { if (bpf_get_current_pid_tgid() >> 32 != PID) return 0;'

kernel_is_at_least() {
	printf '%s\n' "$1" "$(uname -r)" | sort --version-sort --check=quiet
}

# bats test_tags=varies:kernel, varies:architecture
@test "run loads constants, global variables and subprograms, and divides signed numbers" {
	trace hotprobe run --json --clear "$PROBES/whole_program.c" -- true
	expect 'of("print") | map(.text) == ["one first"]' \
		'entries("sums") == [{key: 1, value: 30}] and (of("map")[] | select(.name == "sums").cleared)' \
		'entries("quotients") | map(.value) == [3, -1, -2, -6]' \
		'entries("globals") | from_entries == {initialized: {first: 42, second: -2}, run_count: 1,
			"tracepoint__sched__sched_process_exit.calls": 11}'
}

@test "--clear loses no count that a subprogram makes" {
	trace_workload sleep count=200 us=1000 -- hotprobe run --json --clear --interval 10ms -e 'BPF_HASH(counts, u32); u64 total;
		static __attribute__((__noinline__)) int count(u32 key) { counts.increment(key); return 0; }
		RAW_TRACEPOINT_PROBE(sched_switch) { if (bpf_get_current_pid_tgid() >> 32 == PID) { count(total & 1); total++; } return 0; }'
	expect 'entries("globals")[0].value as $total | [of("map")[] | select(.name == "counts").entries | sum(.value)] |
		$total >= 200 and add == $total and max < $total'
}

# bats test_tags=varies:kernel
@test "a callback of bpf_loop() runs, or is rejected at its line" {
	local program="u64 sum; static long add(u32 index, void *unused) { sum += index; return 0; } $ON_EXIT
		bpf_loop(100, add, 0, 0); return 0; }"
	if kernel_is_at_least 5.17; then
		trace hotprobe run --json --clear -e "BPF_HASH(twinned); $program" -- true
		expect 'entries("globals") == [{key: "sum", value: 4950}]'
	else
		expect_failure 1 '^hotprobe run: -e:[0-9]+:[0-9]+: the kernel refused' hotprobe run -e "$program" -- true
	fi
}

@test "a histogram has ranges only if its slot is proved or declared to be a logarithm" {
	trace hotprobe run "$PROBES/scales.c" -- true
	awk '/^[a-z_0-9]+:$/ { map = $1 } / : 1 / { sub(/ *:.*/, ""); $1 = $1; print map, $0 }' out | sort >slots
	{
		printf 'ranged_%s: 512 -> 1023\n' direct log2 function subprogram macro clamped less_one member declared branch
		printf 'raw_%s: %s\n' 5 5 6 6 7 7 10 10 20 20
	} | sort | diff - slots
}

@test "--clear resets only the maps that the program is proved or declared not to depend on" {
	trace hotprobe run --json --clear "$PROBES/roles.c" -- true
	expect 'of("map") | length == 20' '[of("map")[] | select(.cleared != (.name | startswith("cleared_"))).name] == []'
}

@test "bpf_trace_printk works in macros and ignores dead text, and marks a truncated string" {
	cat >probe.c <<-END
		#define FORMAT "status %d"
		#define LOG(format, ...) bpf_trace_printk(format "\n", __VA_ARGS__)
		#if 0
		bpf_trace_printk(nonsense);
		#endif
		$ON_EXIT
			LOG(FORMAT, -7);
			bpf_trace_printk("\x41-\1011");
			bpf_trace_printk("%s", "$(printf '%0256d' 0)");
			bpf_trace_printk("%s", "$(printf '%0257d' 0)");
			return 0;
		}
	END
	trace hotprobe run --json probe.c -- true
	expect 'of("print") | map(.text) == ["status -7", "A-A1", "0" * 256, "0" * 256 + "[truncated]"]'
}

# bats test_tags=varies:kernel, varies:architecture
@test "each record is decoded by the type and the size that it was sent with" {
	trace hotprobe run --json "$PROBES/records.c" -- true
	expect '[of("event")[] | select(.map == "addresses").data] == [[10, 0, 0, 1]]' \
		'[of("event")[] | select(.map == "by_perf").data] == [{type: 1, path: "/bin"}, {type: 2, code: 3, status: -13},
			{count: 3, ports: [80, 443, 22]}]' \
		'[of("event")[] | select(.map == "by_ring").data] == [{type: 1, path: "/bin"}, {type: 2, code: 3},
			[82, 84, 0, 18, 52, 86], {type: 4, code: 5, status: "STATUS_ERROR"}]' \
		'of("print")[0].text == "10.0.0.1 52:54:00:12:34:56"'
}

@test "generated struct layouts are decoded to the values that were stored" {
	local seed
	for seed in ${LAYOUT_SEEDS:-1 2 3}; do
		echo "seed $seed"
		"$ROOT/tests/layouts.py" generate "$seed" >layouts.c
		trace hotprobe run --json layouts.c -- true
		"$ROOT/tests/layouts.py" check "$seed" <out
	done
}

@test "addresses in one function are one row of a sum, and distinct rows of other maps" {
	local address
	address=$(awk '$3 == "schedule" { print $1; exit }' /proc/kallsyms)
	trace hotprobe run --json -e "BPF_HASH(sums, ksym_t); BPF_HASH(latest, ksym_t); $ON_EXIT
		for (u64 i = 1; i <= 2; i++) { ksym_t ip = 0x$address + i; u64 value = i; sums.increment(ip, i); latest.update(&ip, &value); } return 0; }" -- true
	expect 'entries("sums") == [{key: "schedule", value: 3}]' 'entries("latest") | map(.key) == ["schedule+0x1", "schedule+0x2"]'
}

# bats test_tags=varies:kernel
@test "the entries of an LRU map and the evicted ones add up, with and without --clear" {
	local program='BPF_TABLE("lru_hash", u64, u64, counts, 512); u64 total;
		RAW_TRACEPOINT_PROBE(sched_switch) { if (bpf_get_current_pid_tgid() >> 32 == PID) counts.increment(total++); return 0; }'
	trace_workload pingpong count=3000 cpu=0 -- hotprobe run --json -e "$program"
	expect 'last.lost.evicted > 0 and (entries("counts") | sum(.value)) + last.lost.evicted == entries("globals")[0].value'
	trace_workload pingpong count=3000 cpu=0 -- hotprobe run --json -e "$program" --clear --interval 10ms
	expect '([of("map")[] | select(.name == "counts").entries[]] | sum(.value)) + lost == entries("globals")[0].value'
	trace hotprobe run --json -e "BPF_TABLE(\"lru_hash\", u64, u64, starts, 1024); $ON_EXIT u64 key = 1, value = 2;
		starts.update(&key, &value); starts.update(&key, &value); starts.delete(&key); return 0; }" -- true
	expect 'lost == 0'
}

# bats test_tags=varies:kernel
@test "a large per-CPU array is read to its end" {
	trace hotprobe run --json -e "BPF_PERCPU_ARRAY(large, u64, 10000); $ON_EXIT large.increment(0); large.increment(9999, 5); return 0; }" -- true
	expect 'entries("large") == [{key: 0, value: 1}, {key: 9999, value: 5}]'
}

# bats test_tags=varies:kernel, varies:architecture
@test "run fills program arrays and maps of maps, and lists an LPM trie" {
	trace hotprobe run --json --clear "$PROBES/linked_maps.c" -- true
	expect 'entries("results") == [{key: 2, value: 1}]' '[entries("even"), entries("odd") | .[0].value] == [0, 7]' \
		'entries("routes") == [{key: {length: 8, address: [10, 0, 0, 0]}, value: 1}, {key: {length: 16, address: [10, 1, 0, 0]}, value: 2}]'
}

# bats test_tags=varies:kernel
@test "task storage keeps a value for each task, or is rejected by name" {
	local program='BPF_TASK_STORAGE(per_task, u64); u64 switch_count, stored_count;
		RAW_TRACEPOINT_PROBE(sched_switch) { if (bpf_get_current_pid_tgid() >> 32 != PID) return 0;
			u64 *count = per_task.task_storage_get(bpf_get_current_task_btf(), 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
			switch_count++; if (count) stored_count = ++*count; return 0; }'
	if kernel_is_at_least 5.13; then
		trace_workload sleep count=20 -- hotprobe run --json -e "$program"
		expect 'entries("globals") | from_entries | .stored_count >= 20 and .stored_count <= .switch_count'
	else
		expect_failure 1 "'per_task' is of type task_storage, which this kernel does not have" hotprobe run -e "$program" -- true
	fi
}

# bats test_tags=requires:guest
@test "socket storage carries a value from one probe to the next" {
	trace hotprobe run --json -e '#include <net/sock.h>
		BPF_SK_STORAGE(per_socket, u64); u64 sum;
		KFUNC_PROBE(tcp_connect, struct sock *sk) {
			u64 *value = per_socket.sk_storage_get(sk, 0, BPF_SK_STORAGE_GET_F_CREATE); if (value) *value = 7; return 0; }
		KFUNC_PROBE(tcp_finish_connect, struct sock *sk) {
			u64 *value = per_socket.sk_storage_get(sk, 0, 0); if (value) sum += *value; return 0; }' -- workload connects count=3
	expect 'entries("globals") == [{key: "sum", value: 21}]'
}

@test "a build-ID stack gives each frame's file and offset" {
	local build_id
	build_id=$(readelf --notes "$(ldd "$WORKLOAD" | awk '/libc\.so/ { print $3 }')" | awk '/Build ID/ { print $3 }')
	trace_workload calls count=3 ms=1 -- hotprobe run --json --attach "on_entry=uprobe:$WORKLOAD:known_function" -e '
		BPF_STACK_TRACE_BUILDID(stacks, 64); BPF_HASH(counts, ustack_t);
		int on_entry(struct pt_regs *ctx) { if (bpf_get_current_pid_tgid() >> 32 == PID) counts.increment(stacks.get_stackid(ctx, BPF_F_USER_STACK)); return 0; }'
	expect "entries(\"counts\") | sum(.value) == 3 and all(.key | any(test(\"^${build_id}[+]0x[0-9a-f]+\$\")))"
}

@test "a pinned map outlasts the run, and one that does not match is rejected" {
	mkdir pins
	echo "BPF_TABLE_PINNED(\"hash\", u32, VALUE, runs, 4, \"$PWD/pins/runs\"); $ON_EXIT runs.increment(1); return 0; }" >probe.c
	expect_failure 1 "cannot pin the map 'runs'" hotprobe run probe.c -D VALUE=u64 -- true
	unshare --mount sh -ec 'mount -t bpf none pins
		hotprobe run --check probe.c -D VALUE=u64 >/dev/null
		test ! -e pins/runs
		hotprobe run --clear probe.c -D VALUE=u64 -- true >/dev/null
		hotprobe run --json probe.c -D VALUE=u64 -- true >out
		! hotprobe run probe.c -D VALUE=u32 -- true 2>err'
	expect 'entries("runs") == [{key: 1, value: 2}]'
	expect_lines err "the map 'runs' does not match .*8-byte values"
}

# bats test_tags=varies:kernel
@test "HOTPROBE_READ_BITFIELD reads a bit-field of the kernel" {
	trace hotprobe run --json -e '#include <linux/sched.h>
		int at_exec = -1, at_exit = -1;
		static int is_in_execve(void) { struct task_struct *task = (void *)bpf_get_current_task(); return HOTPROBE_READ_BITFIELD(task, in_execve); }
		RAW_TRACEPOINT_PROBE(sched_process_exec) { if (bpf_get_current_pid_tgid() >> 32 == PID) at_exec = is_in_execve(); return 0; }
		'"$ON_EXIT at_exit = is_in_execve(); return 0; }" -- true
	expect 'entries("globals") | from_entries == {at_exec: 1, at_exit: 0}'
}
