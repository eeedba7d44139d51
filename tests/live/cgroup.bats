# bats file_tags=requires:guest
source "$BATS_TEST_DIRNAME/../helpers.bash"

CGROUPS=/sys/fs/cgroup

# Creates the cgroup at this path of /proc/PID/cgroup, and starts a sleeping workload in it.
start_in_cgroup() {
	mkdir -p "$CGROUPS$1"
	start workload sleep count=1000000
	echo "$last" >"$CGROUPS$1/cgroup.procs"
}

# Usage: expect_selected PATH [LAUNCHER...]
expect_selected() {
	trace "${@:2}" cpudist --json -P --cgroup "$1" 0.2 1
	expect "of(\"histogram\") | map(.pid) == [$last]"
}

# bats test_tags=varies:kernel
@test "--cgroup reaches 32 levels, and rejects a deeper tree" {
	local deepest
	deepest=/deep$(printf '/%d' {1..32})
	start_in_cgroup "$deepest"
	expect_selected "$CGROUPS/deep"
	mkdir "$CGROUPS/deep/sibling"
	expect_selected "$CGROUPS/deep"
	mkdir "$CGROUPS$deepest/33"
	expect_failure 1 'deeper than the limit of 32 levels' cpudist --cgroup "$CGROUPS/deep" 0.2 1
	rmdir "$CGROUPS$deepest/33"
}

@test "--cgroup takes a path as /proc/PID/cgroup shows it" {
	# /tmp is also an ordinary directory, and mountinfo escapes the space and the backslash.
	local parent='/tmp/a b\x2d'
	start_in_cgroup "$parent/leaf"
	expect_selected "$(sed -n 's/^0:://p' "/proc/$last/cgroup")"
	expect_selected /tmp
	mkdir subtree
	# shellcheck disable=SC2016 # For the inner shell.
	expect_selected "$parent/leaf" unshare --mount sh -c \
		'mount --bind "$0" subtree && umount /sys/fs/cgroup && exec "$@"' "$CGROUPS$parent"
	expect_failure 1 '--cgroup /absent: No such file' cpudist --cgroup /absent
}
