# Machines that are locked down, short of headers, or short of disk.
# bats file_tags=requires:guest
# shellcheck disable=SC2016 # $ in single quotes is jq's or the inner shell's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

restore_machine() {
	sysctl -q kernel.kptr_restrict=0
	echo 0 >/sys/class/net/lo/queues/rx-0/rps_cpus
	! mountpoint -q disk || umount disk
}

# Runs a command where the kernel's headers package is a dangling link, after a set-up line.
without_tree() {
	local more=$1
	shift
	unshare --mount sh -ec "mount -t tmpfs none /usr/src; $more; exec \"\$@\"" - "$@"
}

# bats test_tags=varies:kernel, varies:architecture
@test "without the headers package the next source serves" {
	local next=kheaders
	[[ -e /sys/kernel/kheaders.tar.xz ]] || next=btf
	trace without_tree : cpudist --json -O -L -- workload sleep count=30 stats=workload_stats
	expect "first.headers == \"$next\"" 'of("histogram") | all(.tid == $stats.tid and .comm == "workload") and sum(.count) >= 30'
}

@test "with no headers and no BTF, what reads no struct works, and the rest names what to install" {
	trace without_tree 'mount -t tmpfs none /sys/kernel' cpudist --json -- workload pingpong count=2000 cpu=0 stats=workload_stats
	expect 'first.headers == "none"' 'of("histogram") | sum(.count) | near($stats.process_switches; 0.01)'
	expect_failure 1 "no matching headers.*kheaders.tar.xz.*linux-headers-$(uname -r | sed 's/+/./')" \
		without_tree 'mount -t tmpfs none /sys/kernel' cpudist --runq
}

@test "with no headers and no BTF, two processes that have the same PID in turn get a row each" {
	local workload=$(($(</proc/sys/kernel/pid_max) - 50))
	local both="workload as id=$workload -- workload sleep count=1 name=first; workload as id=$workload -- workload threads threads=2 count=150 name=second"
	trace without_tree 'mount -t tmpfs none /sys/kernel' cpudist --json -P 1h -- sh -c "$both"
	expect 'first.headers == "none"' \
		'of("histogram") | map(select(.pid == $workload) | [.comm, .count >= 300]) | sort == [["first", false], ["second", true]]'
}

# The oldest kernel asks most of a caller. The test of the systemd unit has the same privileges on a newer one.
# bats test_tags=requires:kheaders
@test "CAP_BPF and CAP_PERFMON are enough, and without them it says so" {
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod -R a+rwX "$BATS_RUN_TMPDIR"
	with_emulated_compiler cp -r "$BUILD"/{bin,libexec,share} .
	expect_failure 1 'run as root, or with CAP_BPF and CAP_PERFMON' "${nobody[@]}" bin/cpudist
	"${nobody[@]}" bin/cpudist --source | grep -q BPF_PERCPU_ARRAY

	# Before Linux 5.11, maps are charged to this limit.
	ulimit -l unlimited
	trace env HOME="$PWD" "${nobody[@]}" --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon \
		bin/cpudist --json -O -L -- sleep 0.2
	expect 'of("histogram") | any(.comm == "sleep" and .max_ns >= 1.9e8)'
	[[ $(stat -c %u .cache/hotprobe) == 65534 ]]
}

@test "with kptr_restrict=2 sysflame says why there are no names, and keeps the addresses" {
	sysctl -q kernel.kptr_restrict=2
	sysflame --now -s 1m -- workload zero ms=500 >out 2>err
	expect_lines err 'shown as addresses: .*kptr_restrict'
	expect_share ./*.folded '^workload(;0xffff[0-9a-f]+)+ ' 0.99
}

# bats test_tags=varies:kernel
@test "softirq load on an otherwise idle CPU trips the gate, and is drawn" {
	echo 8 >/sys/class/net/lo/queues/rx-0/rps_cpus
	start_tracer taskset -c 1 sysflame --json -i 1 -s 0.5 -g 25 --count 1 --cpus 3 --duration 60
	start workload flood ms=600000 sockets=100 us=2000 cpu=0
	wait "$tracer"
	expect 'of("incident")[0].cpus == [3]'
	expect_share ./*.folded '(handle_softirqs|__do_softirq)' 0.7
	expect_lines ./*.folded '^swapper;.*;net_rx_action;'
}

@test "a full disk is reported, leaves no half-written file, and the watch goes on" {
	mkdir disk
	mount -t tmpfs -o size=400k none disk
	head -c 396k /dev/zero >disk/filler
	start workload zero ms=600000 cpu=1
	start_tracer sysflame --json -i 0.2 -s 0.2 --cooldown 0 --count 1 --cpus 1 --output-dir disk
	wait_until grep -q 'cannot write disk/.*No space left' err
	kill -STOP "$tracer"
	[[ $(ls disk) != *[0-9].svg* ]]
	rm disk/filler
	kill -CONT "$tracer"
	wait "$tracer"
	expect 'of("incident") | first.svg == null and last.svg != null' 'last.lost.unwritten >= 1'
	[[ $(find disk -type f ! -name '*.diff.svg' | wc -l) == 2 ]]
	xmllint --noout disk/*.svg
}

# bats test_tags=varies:kernel
@test "llcstat reports throttling" {
	local rate
	rate=$(sysctl -n kernel.perf_event_max_sample_rate)
	sysctl -q kernel.perf_event_max_sample_rate=100
	trace llcstat --json -c 500000 --events cpu-clock,page-faults -- workload spin ms=500
	sysctl -q kernel.perf_event_max_sample_rate="$rate"
	expect 'last.lost.throttled > 0'
}

# bats test_tags=varies:kernel
@test "a tracer that is killed leaves nothing loaded" {
	start_tracer migcost
	[[ $(bpftool prog list) == *on_resume* ]]
	kill -KILL "$tracer"
	wait_until sh -c '! bpftool prog list | grep -q "name on_"'
	unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing && cat /sys/kernel/tracing/kprobe_events' >out
	[[ ! -s out ]]
}
