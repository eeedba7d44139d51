# uprobes and USDT probes, on a private copy of tests/subjects.
source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../subjects/helpers.bash"

SUBJECT=${WORKLOAD%/*}/subject
UNTRACED_OUTPUT='sum=1916 cleanups=1 semaphore=0'

# Usage: trace_subject PROGRAM FN=SPEC... The subject's output goes to `printed`.
trace_subject() {
	local specs=("${@:2}")
	copy_subject subject
	hotprobe run --json --output out "$PROBES/$1" "${specs[@]/#/--attach=}" -- ./subject >printed 2>err || {
		cat err >&2
		return 1
	}
}

# Usage: expect_results JSON, an object that maps each result to its count.
expect_results() {
	expect "entries(\"results\") | map(.key |= tostring) | from_entries == $1"
	expect_lines printed "^$UNTRACED_OUTPUT\$"
}

expect_calls() {
	expect "entries(\"calls\")[0].value == $1"
}

get_address() {
	echo "0x$(nm "$SUBJECT" | awk -v name="$1" '$3 == name { print $1 }')"
}

# bats test_tags=varies:architecture
@test "a return probe skips cold fragments, and counts returns at any depth of recursion" {
	[[ $(uname -m) != x86_64 ]] || nm "$SUBJECT" | grep -q handle_request.cold
	trace_subject returns.c 'on_return=uretprobe:./subject:handle_*' on_return=uretprobe:./subject:descend
	expect_results '{"7": 2, "8": 1, "1": 100}'
}

# bats test_tags=varies:kernel, varies:architecture
@test "a return probe follows tail calls, and lets the stack be unwound" {
	trace_subject returns.c 'on_return=uretprobe:./subject:tail_call_l*'
	expect_results '{"10": 1, "20": 1, "30": 1, "500": 3}'
	trace_subject returns.c on_return=uretprobe:./subject:unwind_if_negative on_return=uretprobe:./subject:tail_call_locally
	expect_results '{"1": 1, "2": 1, "3": 1, "10": 2, "20": 2, "30": 2}'
}

@test "a probe that could damage its target is rejected with the reason" {
	local run=(hotprobe run "$PROBES/returns.c" --duration 1ms --attach)
	cp "$SUBJECT" subject
	expect_failure 1 'tail call through a pointer' "${run[@]}" on_return=uretprobe:./subject:tail_call_pointer
	expect_failure 1 'not a function entry' "${run[@]}" on_return=uretprobe:./subject:_start
	expect_failure 1 'not a function entry' "${run[@]}" "on_return=uretprobe:./subject:$(printf %#x $(($(get_address descend) + 4)))"
	expect_failure 1 'not the start of an instruction' "${run[@]}" \
		"on_call=uprobe:./subject:$(printf %#x $(($(get_address _ZN4cart3add17h0123456789abcdefE) + 1)))"
	expect_failure 1 'no function contains' "${run[@]}" "on_call=uprobe:./subject:$(get_address sink)"
	expect_failure 2 'not a function entry' "${run[@]}" on_return=kretprobe:vfs_read.cold
	expect_failure 2 'not a function entry' "${run[@]}" on_return=kretprobe:vfs_read+4
	trace_subject returns.c 'on_return=uretprobe:./subject:tail_call_*'
	expect_lines err 'attached to 2 of 3 functions'
}

# bats test_tags=varies:architecture
@test "an IFUNC, a clone, C++ and Rust names and an address are probed" {
	nm "$SUBJECT" | grep -q ' scale\.constprop'
	trace_subject returns.c on_return=uretprobe:./subject:{checksum,shop::add,cart::add} \
		on_call=uprobe:./subject:{checksum,scale,'shop::add(int)',"$(get_address handle_request)"}
	expect_results '{"101": 1, "102": 1, "103": 1, "2": 1, "3": 2, "4": 2, "5": 1}'
	expect_calls 12
	expect_lines err 'scale.constprop.*, a clone'
}

@test "a stripped program is probed by its debug link, but not by another build's" {
	objcopy --only-keep-debug "$SUBJECT" subject.debug
	objcopy --strip-all --add-gnu-debuglink=subject.debug "$SUBJECT" subject
	trace_subject returns.c on_call=uprobe:./subject:descend
	expect_calls 100
	objcopy --only-keep-debug "$WORKLOAD" subject.debug
	expect_failure 1 'no function known_function' hotprobe run "$PROBES/returns.c" --attach on_call=uprobe:./subject:known_function
	trace_subject returns.c "on_return=uretprobe:./subject:$(get_address handle_request)"
	expect_results '{"7": 2, "8": 1}'
}

@test "the first line counts the probes of a glob" {
	cp "$SUBJECT" subject
	hotprobe run "$PROBES/returns.c" --attach 'on_call=uprobe:./subject:tail_call_*' -- ./subject >out
	expect_lines out '^Tracing with 3 probes that run 1 function\.'
}

@test "with -p, PATH names a file in that process's mount namespace" {
	local path
	mkdir directory
	for path in "$PWD/directory/link" program "/proc/PID/root$PWD/directory/link"; do
		# shellcheck disable=SC2016 # For the inner shell.
		launcher=(unshare --mount sh -c 'mount -t tmpfs none directory && cp "$0" directory/program &&
			ln -s "$PWD/directory/program" directory/link && shift && exec directory/link "$@"' "$WORKLOAD")
		hold_workload calls count=7
		trace_held hotprobe run --json "$PROBES/returns.c" --attach "on_call=uprobe:${path/PID/$workload}:known_function"
		expect_calls 7
	done
}

# bats test_tags=requires:guest, varies:architecture
@test "libc's IFUNCs are probed" {
	start_tracer hotprobe run --json "$PROBES/returns.c" --attach on_call=uprobe:libc:memset \
		--attach on_return=uretprobe:c:strlen -- "$SUBJECT" libc
	wait "$tracer"
	expect 'entries("results") | any(. == {key: 777, value: 5})' 'entries("calls")[0].value >= 5'
}

# bats test_tags=varies:kernel, varies:architecture
@test "USDT arguments are read at each site, and a semaphore is set" {
	trace_subject usdt.c on_value=usdt:./subject:subject:value
	expect 'first.probes == 6' 'entries("values") | map(.key |= .text) | from_entries ==
		{register: 78187493520, offset: -20, indexed: 300, byte: 144, constant: -7, global: -6}'
	trace_subject usdt.c on_prefix=usdt:./subject:value
	expect 'entries("values") | map(.key.text) | sort == ["by", "co", "gl", "in", "of", "re"]'
	trace_subject returns.c on_call=usdt:./subject:guarded
	expect_calls 1
	expect_lines printed 'semaphore=1$'
	[[ $(./subject) == "$UNTRACED_OUTPUT" ]]
}

@test "a USDT probe or argument that does not exist is rejected" {
	local run=(hotprobe run "$PROBES/usdt.c" --duration 1ms --attach)
	cp "$SUBJECT" subject
	expect_failure 1 'no USDT probe valeu; did you mean value' "${run[@]}" on_value=usdt:./subject:valeu
	expect_failure 1 'on_value reads argument 1 of subject:guarded, which has 0' "${run[@]}" on_value=usdt:./subject:guarded
	expect_failure 1 'on_value reads USDT arguments' "${run[@]}" on_value=uprobe:./subject:descend
}

@test "list shows a program's functions and USDT probes" {
	cp "$SUBJECT" subject
	[[ $(hotprobe list 'uprobe:./subject:*::add') == $'uprobe:./subject:cart::add\nuprobe:./subject:shop::add(int)' ]]
	[[ $(hotprobe list 'uretprobe:./subject:handle*') == uretprobe:./subject:handle_request ]]
	[[ $(hotprobe list usdt:./subject) == $'usdt:./subject:subject:guarded\nusdt:./subject:subject:value' ]]
	hotprobe list -v usdt:./subject:guarded >out
	expect_lines out '^    0x[0-9a-f]+, with a semaphore$'
	expect_failure 1 'cannot open nonexistent' hotprobe list uprobe:nonexistent
}
