source "$BATS_TEST_DIRNAME/../helpers.bash"

CONFLICT='are the same file'

@test "an output that is the BPF program or one of its includes is rejected, under any name" {
	mkdir include
	echo '#include "include/outer.h"' >program.c
	echo '#include "inner.h"' >include/outer.h
	echo 'int unused;' >include/inner.h
	ln -s program.c symlink
	ln program.c hard_link
	cksum program.c include/* >checksums
	local path
	for path in program.c include/../program.c symlink hard_link include/inner.h; do
		expect_failure 1 "--output $path and the input .* $CONFLICT" hotprobe run program.c --check --output "$path"
		expect_failure 1 "$CONFLICT" hotprobe run program.c --source --output "$path"
		expect_failure 1 "$CONFLICT" cpudist --program program.c --ebpf --output "$path"
		expect_failure 1 "$CONFLICT" cpudist --program program.c --prometheus "$path"
		expect_failure 1 "$CONFLICT" migcost --program program.c --svg "$path"
		expect_failure 1 "$CONFLICT" taskwatch --program program.c --trace "$path" $$
	done
	expect_failure 1 "stdout and the input program.c $CONFLICT" sh -c 'hotprobe run --source program.c >>program.c'
	cksum program.c include/* | cmp - checksums
}

@test "an output that is a traced executable is rejected" {
	cp "$WORKLOAD" target
	expect_failure 1 "$CONFLICT" cpudist --output target -- ./target
	expect_failure 1 "$CONFLICT" env "PATH=$PWD:$PATH" cpudist --output target -- target
	expect_failure 1 "$CONFLICT" hotprobe run --check -e 'int f(void *c) { return 0; }' --attach f=uprobe:target:main --output target
	cmp "$WORKLOAD" target
}

@test "two outputs in one file are rejected, whether or not it exists" {
	mkdir directory
	ln -s ../result directory/dangling
	expect_failure 2 "$CONFLICT" taskwatch --duration 1ms --trace result --output ./result $$
	expect_failure 2 "$CONFLICT" cpudist --duration 1ms --prometheus result --output directory/dangling
	[[ ! -e result ]]
	echo previous >result
	expect_failure 2 "$CONFLICT" migcost --duration 1ms --svg result --prometheus directory/dangling
	expect_failure 2 "--svg result and stdout $CONFLICT" sh -c 'migcost --duration 1ms --svg result >>result'
	[[ $(<result) == previous ]]
}

@test "outputs may share a device, and only the last value of a repeated option counts" {
	trace migcost --source --svg /dev/null --output /dev/null
	trace migcost --source --svg first --output first --output second
	trace migcost --source --output /dev/stdout
	cmp out second
}

@test "flame does not write over its folded stacks" {
	echo 'main;work 1' | tee before >after
	expect_failure 1 "$CONFLICT" hotprobe flame after --output ./after
	expect_failure 1 "$CONFLICT" hotprobe flame after --diff before --output before
	# shellcheck disable=SC2094 # That is the mistake under test.
	expect_failure 1 "$CONFLICT" hotprobe flame --output after <after
	[[ $(<before) == 'main;work 1' && $(<after) == 'main;work 1' ]]
}
