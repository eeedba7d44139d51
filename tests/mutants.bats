# Tests of the tests: each plants a small error in a command, which a live test must then detect.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/helpers.bash"

# Makes a build directory whose COMMAND always gets the options.
# Usage: make_mutant COMMAND OPTION...
make_mutant() {
	mkdir -p mutant/{bin,tests}
	ln -s "$WORKLOAD" mutant/tests/
	printf '#!/bin/sh\nexec %s "$@"\n' "${BUILD@Q}/bin/${*@Q}" >"mutant/bin/$1"
	chmod +x "mutant/bin/$1"
}

# Usage: mutate_program COMMAND SED_SCRIPT
mutate_program() {
	"$1" --source >original.c
	sed "$2" original.c >mutant.c
	[[ $(<original.c) != "$(<mutant.c)" ]]
	make_mutant "$1" --program "$PWD/mutant.c"
}

# Usage: expect_detected COMMAND TEST_NAME_PATTERN ASSERTION_PATTERN
expect_detected() {
	HOTPROBE_BUILD=$PWD/mutant "$ROOT/tests/guest/run-tests" --filter "$2" "$ROOT/tests/live/$1.bats" >result || true
	expect_lines result '^1\.\.1$' '^not ok 1 ' "assertion failed: .*$3"
}

@test "a cpudist that reports one interval in 32 as unpaired fails" {
	mutate_program cpudist 's/if (missed) {/if (missed || bpf_get_prandom_u32() % 32 == 0) {/'
	expect_detected cpudist 'as the kernel counts its switches' 'process_switches'
}

@test "a migcost that reports one migration in 8 as unpaired fails" {
	mutate_program migcost 's/is_start_missed = ready_ns == EVENT_MISSED ||/& bpf_get_prandom_u32() % 8 == 0 ||/'
	expect_detected migcost 'exactly N migrations' 'count == 150'
}

@test "a taskwatch that misses one switch-in in 6 fails" {
	mutate_program taskwatch 's/event->flags = flags | missed_flag;/& if (kernel_id(next, true) == kernel_id(next, false) \&\& bpf_get_prandom_u32() % 6 == 0) event->flags \&= ~OTHER_TRACED;/'
	expect_detected taskwatch 'time breakdown agrees' 'near\(\$stats.cpu_ns'
}

@test "an llcstat that drops one event in 32 fails" {
	mutate_program llcstat 's/+= references;/+= references - references \/ 32;/'
	expect_detected llcstat 'page faults, in either column' 'near\(10000'
}

@test "a sysflame that triggers below its threshold fails" {
	make_mutant sysflame -g 0 -s 0.1
	expect_detected sysflame 'machine is idle' 'of\("incident"\) == \[\]'
}
