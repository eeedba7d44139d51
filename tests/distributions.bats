# Installing and tracing in clean roots. `dev distributions` runs it; it downloads about a gigabyte.
# shellcheck disable=SC2016 # $ in single quotes is jq's or the inner shell's.
source "$BATS_TEST_DIRNAME/helpers.bash"

export BATS_TEST_TIMEOUT=1200
BUILD_PACKAGES='ca-certificates curl git binutils libc6-dev make pkgconf libbpfcc-dev libbpf-dev libelf-dev zlib1g-dev libarchive-dev libxxhash-dev uthash-dev lowdown'

# Usage: make_root SUITE
make_root() {
	local kept=$BATS_FILE_TMPDIR/$1
	[[ -d $kept ]] || debootstrap --variant=minbase "$1" "$kept" "$("$ROOT/tools/bootstrap/mirror")" >&2
	cp -a "$kept" root
	git clone --quiet --bare "$ROOT" root/hotprobe.git
	cp "$WORKLOAD" root/usr/local/bin
	# The root reaches conda-forge as this machine does. Without micromamba, it downloads that too.
	! command -v micromamba || cp "$(command -v micromamba)" root/usr/local/bin
	cp -r /usr/local/share/ca-certificates root/usr/local/share
	mkdir -p root/root/.cache "$BATS_FILE_TMPDIR/toolchains"
}

# Runs a script there, in a mount namespace of its own.
in_root() {
	env -u HOTPROBE_CACHE_DIR -u XDG_CACHE_HOME HOME=/root DEBIAN_FRONTEND=noninteractive PATH=/usr/local/bin:/usr/sbin:/usr/bin unshare --mount sh -ec '
		mount --bind root root; mount -t proc proc root/proc; mount --rbind /sys root/sys; mount --rbind /dev root/dev
		mount --bind "$BATS_FILE_TMPDIR/toolchains" root/root/.cache
		exec chroot root sh -ec "$0"' "$1"
}

install_packages() {
	in_root "apt-get -qq update; apt-get -qq install --no-install-recommends $*" >apt.log 2>&1 || {
		tail apt.log >&2
		return 1
	}
}

# Usage: expect_tracing HOTPROBE
expect_tracing() {
	trace in_root "$1 cpudist --json -L -- workload sleep count=50"
	expect 'first.cached == false' 'of("histogram") | all(.comm == "workload") and sum(.count) >= 49'
	trace in_root "$1 taskwatch --json --summary -- workload sleep count=50"
	expect 'of("summary")[0].sleeping_ns >= 5e7'
	trace in_root "$1 migcost --json -f 0 -t 1 -- workload hop count=20 cpu=0"
	expect 'of("migrations") | sum(.count) >= 20'
	trace in_root "$1 llcstat --json --events page-faults,cs -- workload faults count=20000"
	expect 'of("total")[0].references | near(20000; 0.02)'
	trace in_root "$1 sysflame --now -s 1m -- workload zero"
	expect_share root/*.folded read_zero 0.5
	cp "$PROBES/switches.c" root/
	trace in_root "$1 run --json switches.c -- workload sleep count=50"
	expect 'of("map") | any(.entries | length > 0)'
	for _ in 1 2; do
		trace in_root "$1 run --json --check -e 'TRACEPOINT_PROBE(sched, sched_switch) { return 0; }'"
	done
	expect 'first.cached'
}

build_from_clone() {
	make_root "$1"
	install_packages "$BUILD_PACKAGES"
	in_root 'git clone --quiet file:///hotprobe.git checkout; cd checkout
		PATH=$(tools/bootstrap/toolchain gcc cmake)
		cmake -B build -DHOTPROBE_WERROR=ON && cmake --build build -j "$(nproc)" && cmake --install build --prefix /opt/first
		cd /; rm -r checkout; mv /opt/first /opt/moved'
	expect_tracing /opt/moved/bin/hotprobe
}

@test "the package traces in a Debian 12 that has no compiler, beside BCC's tools" {
	make_root bookworm
	cp "$ROOT"/build-package/*.deb root/hotprobe.deb
	install_packages /hotprobe.deb libbpf-tools bpfcc-tools
	in_root '! command -v cc gcc clang'
	expect_tracing hotprobe
}

@test "a clone builds in Debian 12, and traces once it is deleted and the prefix moved" {
	build_from_clone bookworm
}

@test "a clone builds and traces in Debian 13, and compiles with real headers there" {
	build_from_clone trixie
	install_packages linux-headers-amd64
	in_root 'for example in /opt/moved/share/hotprobe/programs/examples/*.c; do
		/opt/moved/bin/hotprobe run --check --verbose --headers /usr/src/linux-headers-*-amd64 "$example"; done' >out 2>err
	expect_lines err 'precompiled headers: (made|hit)'
	expect_no_line err 'not made'
}

@test "the README's first command traces in a fresh Debian 12" {
	make_root bookworm
	git clone --quiet "$ROOT" root/checkout
	rm -rf "$BATS_FILE_TMPDIR"/toolchains/*
	in_root 'cd checkout; ./dev run cpudist 1 3' >out
	(($(grep -c 'p99' out) == 3))
}
