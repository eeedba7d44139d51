# uprobes on functions that make tail calls or loop to their entry, in tests/subjects/jumps.c.
source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../subjects/helpers.bash"

# Usage: trace_scenario FUNCTION SCENARIO. The probes must not change the subject's output.
trace_scenario() {
	local expected_output
	copy_subject jumps
	expected_output=$(./jumps "$2")
	hotprobe run --json --output out "$PROBES/returns.c" --attach "on_call=uprobe:./jumps:$1" \
		--attach "on_return=uretprobe:./jumps:$1" -- "${launcher[@]}" ./jumps "$2" >printed 2>err || {
		cat err >&2
		return 1
	}
	[[ $(<printed) == "$expected_output" ]]
}

# Usage: expect_counts CALL_COUNT RESULTS [MISSED_COUNT]. RESULTS maps each result to its count.
expect_counts() {
	expect "entries(\"calls\")[0].value == $1" \
		"entries(\"results\") | map(.key |= tostring) | from_entries == $2" \
		"(last.lost.unpaired // 0) == ${3:-0}"
}

# bats test_tags=varies:kernel, varies:architecture
@test "a tail call to a library is probed, and lets the stack be unwound" {
	trace_scenario tail_call_read cancel
	expect_counts 2 '{"-1": 1}'
	expect_lines printed '^1$'
	trace_scenario tail_call_fflush callback
	expect_counts 1 '{"0": 1}'
	trace_scenario tail_call_strlen signal
	expect_counts 2 '{"7": 1}'
}

# bats test_tags=varies:architecture
@test "a tail call is followed through assembly that has a jump table and no return of its own" {
	trace_scenario tail_call_strcasecmp compare
	expect_counts 1 '{"0": 1}'
}

@test "a tail call that is bound to another library than expected is reported as missed" {
	# The subject's RUNPATH gives the probed copy of libc, but this one is loaded first.
	mkdir preloaded
	copy_subject jumps
	cp libc.so.6 preloaded
	launcher=(env "LD_PRELOAD=$PWD/preloaded/libc.so.6")
	trace_scenario tail_call_fflush callback
	expect_counts 1 '{}' 1
}

@test "a tail call through a pointer is rejected in a C program too" {
	# Without its exception tables, nothing shows that the program unwinds its stack.
	objcopy --rename-section .gcc_except_table=.renamed "${WORKLOAD%/*}/subject" subject
	expect_failure 1 'tail call through a pointer' hotprobe run "$PROBES/returns.c" --duration 1ms \
		--attach on_return=uretprobe:./subject:tail_call_pointer
}

# bats test_tags=varies:architecture
@test "a call that longjmp() abandons does not return with a later call" {
	trace_scenario tail_call_jump longjmp
	expect_counts 6 '{"1": 3}'
}

# bats test_tags=varies:kernel
@test "each call in a recursion of tail calls returns, or is reported as missed" {
	trace_scenario is_even 10
	expect_counts 6 '{"1": 6}'
	trace_scenario is_even 99
	expect_counts 50 '{"0": 16}' 34
}

# bats test_tags=varies:kernel, varies:architecture
@test "a loop to a function's first instruction is not a call" {
	trace_scenario loop_conditionally loops
	expect_counts 5 '{"9": 5}'
	trace_scenario loop_unconditionally loops
	expect_counts 3 '{"9": 3}'
	trace_scenario tail_call_loop loops
	expect_counts 3 '{"4": 1, "9": 2}'
}

# bats test_tags=varies:kernel
@test "the entry of an empty function precedes its return" {
	copy_subject jumps
	hotprobe run --json --output out -e 'BPF_ARRAY(order, u64, 1);
		static int append_digit(int digit) {
			int index = 0;
			u64 *value = order.lookup(&index);
			if (value)
				*value = *value * 10 + digit;
			return 0;
		}
		int on_call(void *ctx) { return append_digit(1); }
		int on_return(void *ctx) { return append_digit(2); }' \
		--attach on_call=uprobe:./jumps:do_nothing --attach on_return=uretprobe:./jumps:do_nothing -- ./jumps loops
	expect 'entries("order")[0].value == 121212'
}

@test "the message for a return probe that never fired allows that no call returned" {
	trace_scenario is_odd 0
	expect_lines err 'on_return never fired .*no call returned'
	expect_no_line err 'on_call never fired .*returned'
}
