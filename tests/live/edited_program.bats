# Copies of --source.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "each --source is the command's own program, with a filter near its top" {
	local command
	for command in cpudist llcstat migcost sysflame taskwatch; do
		"$command" --source >"$command.c"
		(($(wc -l <"$command.c") < 260))
		head -n 40 "$command.c" >top
		expect_lines top '^static bool should_trace\(struct task task\)$' '^#include "include/selection.h"$'
	done
}

@test "a filter that is added to a copy applies" {
	start workload sleep count=1000000 name=kept
	wait_until grep -qx kept "/proc/$last/comm"
	cpudist --source | sed "s/return is_selected(task);/return is_selected(task) \&\& visible_id(task, false) == $last;/" >edited.c
	trace cpudist --json -O -P --program edited.c 0.1 1
	expect 'of("histogram") | map(.comm) == ["kept"]'
}

@test "a copy of an earlier version's --source is rejected, with the upgrade step" {
	cpudist --ebpf | grep -v HOTPROBE_INTERFACE >saved.c
	expect_failure 1 "saved.c is not from this version's --source: run .cpudist --source., and repeat your edit" cpudist --program saved.c
}

# bats test_tags=requires:guest
@test "a copy is compiled with precompiled headers" {
	cpudist --source >edited.c
	cpudist --verbose --program edited.c 1ms 1 >out 2>err
	expect_lines err 'precompiled headers: (made|hit)'
	sed -i 's/return is_selected(task);/return true;/' edited.c
	cpudist --verbose --program edited.c 1ms 1 >out 2>err
	expect_lines err 'precompiled headers: hit'
}

@test "a copy of --ebpf runs with the options that printed it, and with no others" {
	cpudist --ebpf -P >saved.c
	trace cpudist --json -P --program saved.c 0.1 1
	expect 'of("histogram") | any(.pid > 0 and .count > 0)'
	expect_failure 1 'saved.c is from --ebpf with SPLIT=1, but this run has 2' cpudist -L --program saved.c
	expect_failure 1 'saved.c is from --ebpf with PID=-1, but this run has 1' cpudist -P -p 1 --program saved.c
}
