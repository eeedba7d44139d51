# For a guest of 16 CPUs (2 nodes of 4 cores of 2 threads).
# bats file_tags=requires:guest, requires:numa
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "migcost gives each pair's distance, and folds a large table" {
	trace migcost --json --bench --rounds 2 -f 0
	expect 'of("migrations") | map(.distance) == ["same_core"] + [range(6) | "shared_llc"] + [range(8) | "other_node"] and all(.count == 2)'
	trace migcost --bench --rounds 1 --svg map.svg
	expect_lines out '^any +same core +forced +16 ' '^any +other node +forced +128 ' '^The 10 of 240 pairs' '^ +15( +[0-9.]+){15} +-$'
	[[ $(wc -l <out) -le 40 && $(grep -c '<title>' map.svg) == 240 ]]
}

@test "CPU numbers with gaps are kept by every command" {
	local cpu
	for cpu in 1 2 3 9 14; do
		echo 0 >"/sys/devices/system/cpu/cpu$cpu/online"
	done
	trace llcstat --json --events page-faults,cs -- workload faults count=5000 cpu=15
	expect 'of("task") | sum(select(.cpu == 15).references) | near(5000; 0.02)'
	trace migcost --json -f 4 -t 15 -- workload hop count=5 path=4,15
	expect 'of("migrations") | sum(.count) == 5'
	trace cpudist --json --cpus 10,15 -- workload sleep count=50 cpu=10
	expect 'of("histogram") | sum(.count) >= 50'
	trace taskwatch --json -- workload sleep count=5 cpu=15
	expect 'events("off_cpu") | last.cpu == 15'
	trace sysflame --json -i 0.5 -s 0.5 -g 60 --cpus 9-15 -- workload zero ms=1500 cpu=13
	expect 'of("interval")[0].cpus | map(.cpu) == [10, 11, 12, 13, 15]' 'of("incident")[0].cpus == [13]'
	expect_failure 1 'CPU 9: it is offline' sh -c 'migcost --bench -f 9 -t 0 >/dev/null'
}
