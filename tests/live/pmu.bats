# QEMU's PMU has a cycle counter and six others, and no cache events.
# bats file_tags=requires:guest, requires:pmu
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "llcstat reports counters that never ran as not counted" {
	# Pinned events take every counter that could count instructions, and leave the cycle counter.
	local pinned=instructions:D,instructions:D,instructions:D
	trace perf stat -a -o perf.txt -e "$pinned,$pinned" -- llcstat --json --events cycles,instructions 0.2
	expect 'of("task") == []' 'of("total")[0] | .references == null and .misses == null' \
		"last.lost == {not_counted: $(nproc)}"
}

@test "doctor names each hardware event for itself" {
	trace hotprobe doctor
	expect_lines out '^  ok  cycles +available' '^  NO  cache-references ' '^  NO  cache-misses ' \
		'^  ok  llcstat +works, only with --events other than the cache events'
}
