# The cache and the compile helper.
# shellcheck disable=SC2016 # $ in single quotes is jq's or the inner shell's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

TEXT='RAW_TRACEPOINT_PROBE(sched_switch) { return 0; }'

setup_file() {
	KERNEL=$("$ROOT/tests/guest/fetch" 6.1)
	TREE=$KERNEL/root/usr/src/linux-headers-$(<"$KERNEL/release")
	export TREE
}

use_own_cache() {
	export HOTPROBE_CACHE_DIR=$PWD/cache
}

# Usage: expect_cached true|false [OPTION...]
expect_cached() {
	local cached=$1
	shift
	trace hotprobe run --check --json -e "$TEXT" "$@"
	expect "first.cached == $cached"
}

# A copy of the installation whose helper is this script.
install_with_helper() {
	mkdir -p libexec/hotprobe
	cp -r "$BUILD"/{bin,share} .
	printf '#!/bin/sh\n%s\n' "$1" >libexec/hotprobe/compile
	chmod +x libexec/hotprobe/compile
}

@test "twenty cold starts at once all succeed" {
	use_own_cache
	local run pids=()
	for run in {1..20}; do
		start cpudist --json 1ms 1 >"$run.json"
		pids+=("$last")
	done
	for run in "${pids[@]}"; do
		wait "$run"
	done
	cat ./*.json >out
	expect 'of("end") | length == 20'
	[[ $(find cache -type f | wc -l) == 1 ]]
}

@test "an entry that is damaged, foreign, writable by others or a link is never loaded" {
	use_own_cache
	expect_cached false
	local entry=(cache/*.entry) harm
	for harm in 'truncate -s -1 "$0"' 'printf x | dd of="$0" bs=1 seek=900 conv=notrunc status=none' 'chown 65534 "$0"' \
		'chmod o+w "$0"' 'mv "$0" elsewhere && ln -s ../elsewhere "$0"' 'rm "$0" && mkfifo "$0"'; do
		expect_cached true
		sh -c "$harm" "${entry[0]}"
		expect_cached false
	done
	chmod 777 cache
	expect_cached false
}

@test "a cache that is read-only or full only costs speed, and --no-cache leaves none" {
	use_own_cache
	expect_cached false --no-cache
	[[ ! -e cache ]]
	mkdir cache
	local mode
	for mode in ro size=4k; do
		trace unshare --mount sh -c 'mount -t tmpfs -o "mode=700,$0" none cache && cpudist --json 1ms 1 && cpudist --json 1ms 1 &&
			test -z "$(ls -A cache)"' "$mode"
		expect 'of("start") | map(.cached) == [false, false]'
	done
}

@test "a changed header, define, included file or libbcc is a miss" {
	use_own_cache
	cp -a "${TREE%-amd64}"-{amd64,common} .
	local tree=${TREE##*/}
	TEXT='#include <linux/sched.h>
		#include "mine.h"
		int probe(void *ctx) { return sizeof(struct task_struct) + MINE + EXTRA; }'
	echo '#define MINE 1' >mine.h
	sleep 0.05
	expect_cached false --headers "$tree" -DEXTRA=1
	expect_cached true --headers "$tree" -DEXTRA=1
	expect_cached false --headers "$tree" -DEXTRA=2
	echo '#define MINE 2' >mine.h
	expect_cached false --headers "$tree" -DEXTRA=1
	echo '#error edited' >>"${tree%-amd64}-common/include/linux/list.h"
	expect_failure 1 'list.h:[0-9]+:[0-9]+: error: edited' hotprobe run --check -e "$TEXT" --headers "$tree" -DEXTRA=1

	TEXT='int probe(void *ctx) { return 0; }'
	mkdir libraries
	cp -L "$(ldd "$BUILD/libexec/hotprobe/compile" | awk '/libbcc/ { print $3 }')" libraries/
	sleep 0.05
	export LD_LIBRARY_PATH=$PWD/libraries
	expect_cached false
	expect_cached true
	touch libraries/*
	expect_cached false
}

@test "another kernel's headers are refused" {
	expect_failure 1 "is for Linux 6.1.*, not the running $(uname -r)" cpudist --headers "$TREE"
	BCC_KERNEL_SOURCE=$TREE expect_failure 1 'BCC_KERNEL_SOURCE: .* is for Linux 6.1' taskwatch 1
	mkdir -p rebuilt/include/{linux,generated}
	touch rebuilt/include/linux/kconfig.h
	echo "#define UTS_RELEASE \"$(uname -r)\"" >rebuilt/include/generated/utsrelease.h
	echo '#define UTS_VERSION "#2 another build"' >rebuilt/include/generated/utsversion.h
	expect_failure 1 "is for the build '#2 another build'" cpudist --headers rebuilt
}

@test "nothing in the caller's directory or environment is compiled, and the directory may be gone" {
	mkdir linux
	echo '#error from the directory' | tee linux/sched.h linux/types.h linux/pid.h >/dev/null
	CPATH=$PWD ARCH=arm64 trace cpudist --no-cache 1ms 1
	mkdir gone
	trace sh -c 'cd gone && rmdir ../gone && exec cpudist --no-cache 1ms 1'
}

@test "a helper that crashes gives a clear error" {
	install_with_helper 'kill -SEGV $$'
	expect_failure 1 'the compiler crashed \(Segmentation fault\)' bin/cpudist
}

@test "a helper that hangs is given up" {
	install_with_helper 'exec sleep 1000'
	expect_failure 1 'the compiler did not finish in 300 seconds' faketime -f '+0 x1000' bin/cpudist
}

@test "two kernels that share a cache each get their own entry" {
	local kernel
	mkdir -m 700 cache
	for kernel in 6.1 6.1-rt; do
		"$ROOT/tests/guest/run" "$kernel" --cpus 1 --timeout 200 --writable . -- env HOTPROBE_CACHE_DIR=cache sh -c \
			'for run in 1 2; do hotprobe run --json --check -e "$0"; done' 'int probe(void *ctx) { return 0; }'
	done >out
	expect 'of("start") | map(.cached) == [false, true, false, true]'
}

@test "a signal during a compile, even SIGKILL, leaves no helper and starts no command" {
	install_with_helper "echo \$\$ >'$PWD/helper'; exec sleep 1000"
	local signal
	for signal in INT KILL; do
		rm -f helper
		start bin/cpudist -- touch started >out
		wait_until test -s helper
		kill -"$signal" "$last"
		wait "$last" || [[ $signal == KILL ]]
		wait_until sh -c "! grep -qs '^State:.[RS]' /proc/$(<helper)/status"
		[[ ! -e started && ! -s out ]]
	done
}

@test "root does not use the cache of the user whose HOME it has" {
	mkdir home
	trace env -u HOTPROBE_CACHE_DIR HOME="$PWD/home" XDG_CACHE_HOME="$PWD/home" \
		unshare --mount sh -c 'mount -t tmpfs -o mode=755 none /var/cache && cpudist 1ms 1 >/dev/null && hotprobe cache'
	expect_lines out '^/var/cache/hotprobe: 1 entries'
	[[ -z $(ls -A home) ]]
}

@test "cache clear empties it of its own files alone" {
	use_own_cache
	expect_cached false
	touch cache/notes
	trace hotprobe cache clear
	expect_lines out ': 0 entries'
	[[ $(ls cache) == notes ]]
}
