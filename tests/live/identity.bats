# A row belongs to one task, whatever happens to its ID.
# bats file_tags=requires:guest
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:kernel
@test "two processes that have the same PID in turn get a row each" {
	local workload=$(($(</proc/sys/kernel/pid_max) - 50))
	local both="workload as id=$workload -- workload faults count=5000 name=first; workload as id=$workload -- workload sleep count=300 name=second"
	trace llcstat --json --merge-cpus --events page-faults,cs -- sh -c "$both"
	expect 'of("task") | map(select(.pid == $workload) | [.comm, .references >= 5000]) | sort == [["first", true], ["second", false]]'
	trace cpudist --json -P 1h -- sh -c "$both"
	expect 'of("histogram") | map(select(.pid == $workload) | [.comm, .count >= 300]) | sort == [["first", false], ["second", true]]'
}

# bats test_tags=varies:kernel
@test "a process keeps its row when a thread that is not its leader calls exec" {
	trace_workload exec count=20 name=before -- cpudist --json -P 1h
	expect 'of("histogram") | length == 1 and (.[0] | .pid == $workload and .comm == "after" and .count >= 40)' 'lost == 0'
}
