# Modules, offsets, system call arguments, and the events that the kernel skips.
# bats file_tags=requires:guest
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:kernel, varies:architecture
@test "a function on a system call receives the call's arguments" {
	cat >probe.c <<-'END'
		#include <uapi/linux/ptrace.h>
		// attach: on_chown=syscall:fchownat
		int on_chown(struct pt_regs *ctx, int directory, const char *path, int uid, int gid)
		{
			bpf_trace_printk("%d %d %d", directory, uid, gid);
			return 0;
		}
		int kprobe__sys_fchownat(struct pt_regs *ctx, int directory, const char *path, int uid)
		{
			bpf_trace_printk("%s %d", path, uid);
			return 0;
		}
	END
	trace hotprobe run --json probe.c -- chown 111:222 probe.c
	expect 'of("print") | map(.text) | sort == ["-100 111 222", "probe.c 111"]'
	expect_failure 1 'on_chown has parameters' hotprobe run probe.c --attach on_chown=syscall:fchownat --attach on_chown=kprobe:vfs_read
}

# The guest's root is an overlay, which is a module there.
# bats test_tags=varies:architecture
@test "a module's function is probed by kprobe, fentry and fexit" {
	local spec specs=(kprobe:overlay:ovl_mkdir 'kprobe:overlay:ovl_mkdi?')
	# Debian 12's arm64 kernel has no BPF trampolines for ftrace.
	[[ $(uname -m) != x86_64 ]] || specs+=(fentry:ovl_mkdir fexit:overlay:ovl_mkdir)
	trace hotprobe run --json "$PROBES/returns.c" "${specs[@]/#/--attach=on_call=}" -- mkdir /directory{1,2,3}
	rmdir /directory{1,2,3}
	expect "entries(\"calls\")[0].value == 3 * ${#specs[@]}"
	for spec in kprobe:overlay:vfs_read fentry:overlay:vfs_read; do
		expect_failure 1 'overlay has no function vfs_read' hotprobe run "$PROBES/returns.c" --attach "on_call=$spec"
	done
}

# bats test_tags=varies:architecture
@test "a kprobe takes an offset inside its function" {
	# The instruction after the call to ftrace, which follows an ENDBR64 if the kernel has IBT.
	local offset=12 breakpoint_size=0 address
	[[ $(uname -m) != x86_64 ]] || offset=$((5 + 4 * $(grep -c ' ibt_save$' /proc/kallsyms || true))) breakpoint_size=1
	address=$(awk '$3 == "do_exit" { print $1; exit }' /proc/kallsyms)
	trace hotprobe run --json --attach "on_call=kprobe:do_exit+$offset" -e '#include <uapi/linux/ptrace.h>
		int on_call(struct pt_regs *ctx) {
			if (bpf_get_current_pid_tgid() >> 32 == PID) bpf_trace_printk("%llx", PT_REGS_IP(ctx));
			return 0; }' -- true
	# On x86-64 the program sees the address after the breakpoint.
	expect "of(\"print\") | map(.text) == [\"$(printf %x $((0x$address + offset + breakpoint_size)))\"]"
	expect_failure 1 'past the end of do_exit' hotprobe run "$PROBES/returns.c" --attach on_call=kprobe:do_exit+0x10000
}

# bats test_tags=varies:kernel
@test "the missed returns of a glob count as lost" {
	trace_workload threads threads=60 count=1 us=1000000 -- hotprobe run --json "$PROBES/returns.c" --attach 'on_return=sysret:clock_nanoslee?'
	# Before Linux 6.7 the count is short by up to the ten that can be awaited.
	expect '(entries("results") | sum(.value)) + (last.lost.unpaired // 0) | . >= 45 and . <= 62'
}

# bats test_tags=varies:kernel
@test "the runs that the kernel skips during another program count as lost, where it counts them" {
	# Each getppid() makes the first program insert a key, and so the second's kprobe fires inside it.
	hold_workload syscalls count=50
	start_tracer hotprobe run --json -p "$workload" -e 'BPF_F_TABLE("hash", u64, u64, times, 100, 1);
		int kprobe__sys_getppid(void *ctx) {
			u64 now = bpf_ktime_get_ns();
			if (bpf_get_current_pid_tgid() >> 32 == PID) times.update(&now, &now);
			return 0; }
		int kprobe__htab_map_update_elem(void *ctx) { return 0; }'
	release_workload
	wait "$tracer"
	expect 'entries("times") | length == 50'
	if printf '%s\n' 6.7 "$(uname -r)" | sort --version-sort --check=quiet; then
		expect 'last.lost.skipped | . >= 50 and . <= 55'
	fi
}
