# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:scheduler, varies:architecture
@test "migcost counts exactly N migrations for N round trips, with each phase that the kernel can give" {
	run_undisturbed trace_workload hop count=150 cpu=0 -- migcost --json -f 0 -t 1
	expect 'of("migrations") | length == 1 and (.[0] | .from == 0 and .to == 1 and .kind == "forced" and .count == 150)' \
		'of("migrations")[0] | (.leave_ns + .arrive_ns + .resume_ns - .mean_ns | fabs) <= 0.02 * .mean_ns and .p50_ns <= .p99_ns and .p99_ns <= .max_ns' \
		"(of(\"migrations\")[0].resume_ns != null) == $(has_kprobes && echo true || echo false)" 'lost == 0'
}

@test "migcost ends with the total, also when it is 0" {
	run_undisturbed trace_workload hop count=7 cpu=0 -- migcost -f 1 -t 0
	tail -n 1 out >last_line
	expect_lines last_line '^Total 7 migrations from 1 -> 0, average cost [1-9][0-9]* ns$'
	has_kprobes || expect_lines out 'No resume phase'
	run_undisturbed trace_workload sleep cpu=0 -- migcost -f 0 -t 1
	[[ $(tail -n 1 out) == 'Total 0 migrations from 0 -> 1, average cost 0 ns' ]]
}

# bats test_tags=varies:scheduler
@test "migcost does not count the time that a thread ran before a migration" {
	run_undisturbed trace_workload hop fifo=1 count=3 spin_ms=30 cpu=0 -- migcost --json
	expect 'of("migrations") | sum(.count) == 6 and all(.p50_ns < 1e7 and .in_to_in_ns > 1e6)'
}

# bats test_tags=varies:scheduler
@test "migcost does not count the sleep during which a thread was migrated" {
	run_undisturbed trace_workload moved count=6 ms=30 cpu=0 -- migcost --json
	expect 'of("migrations") | sum(.count) == 6 and all(.kind == "forced" and .p50_ns < 1e7 and .in_to_in_ns > 2.9e7)'
}

trace_chased_thread() {
	hold_workload chased count=40 fifo=1
	start_tracer migcost --json --tid "$workload"
	release_workload
	wait "$tracer"
}

# bats test_tags=varies:scheduler, varies:architecture
@test "migcost tells migrations at wake-up" {
	run_undisturbed trace_chased_thread
	expect 'of("migrations") | sum(select(.kind == "wakeup").count) >= 0.8 * sum(.count) and sum(.count) >= 20'
}

# bats test_tags=requires:guest, varies:scheduler
@test "migcost tells migrations by the balancer" {
	trace_workload crowd cpu=0 -- migcost --json
	expect 'of("migrations") | sum(select(.kind == "balance" and .from == 0).count) >= 1 and all(.kind != "forced")' \
		'of("stayed")[0].count > 0' 'lost == 0'
}

@test "migcost's intervals sum to the total" {
	run_undisturbed trace_workload hop count=20 spin_ms=3 cpu=0 -- migcost --json --interval 20ms
	expect 'of("migrations") | sum(.count) == 40 and (map(.time_ns) | unique | length) > 2'
}

# bats test_tags=varies:architecture
@test "migcost --bench measures each pair, with its refill, and draws them" {
	run_undisturbed trace migcost --json --bench --rounds 25 -f 0-1 -t 0-1 --working-set 256K --svg map.svg
	expect 'of("migrations") | map([.from, .to, .count]) == [[0, 1, 25], [1, 0, 25]]' \
		'of("refill") | length == 2 and all(.working_set_bytes == 262144)'
	xmllint --noout map.svg
	expect_lines map.svg '<title>0 to 1, .*the mean of 25</title>'
	trace migcost --bench --rounds 5 -f 0-1 -t 0-1
	expect_lines out '^from.to +0 +1$' '^ +0 +- +[0-9.]+$'
}
