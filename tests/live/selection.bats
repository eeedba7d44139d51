# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=varies:kernel
@test "-p takes threads that start later, while the main one sleeps, and no others" {
	start workload sleep count=1000000 name=bystander
	run_undisturbed trace_workload threads threads=3 count=40 -- cpudist --json -L
	expect 'of("histogram") | all(.pid == $workload) and (map(select(.comm == "worker")) | group_by(.tid) | length == 3 and all(sum(.count) >= 40))'
}

@test "the ID of a thread selects that thread, with -p as with --tid" {
	start workload threads threads=2 count=1000000
	wait_until sh -c "[ \$(ls /proc/$last/task | wc -l) = 3 ]"
	local threads=("/proc/$last/task/"*) option tid
	for tid in "${threads[@]##*/}"; do [[ $tid == "$last" ]] || break; done
	for option in -p --tid; do
		trace cpudist --json -L "$option" "$tid" 0.3 1
		expect "of(\"histogram\") | map(.tid) == [$tid]"
	done
}

trace_two_processes() {
	hold_workload sleep count=20 name=first
	local first=$workload
	hold_workload sleep count=20 name=second
	start_tracer cpudist --json -P -p "$first,$workload" 1h
	kill -USR1 "$first"
	wait "$first"
	release_workload
	wait "$tracer"
}

@test "a list of IDs takes each, and the run ends when all have exited" {
	run_undisturbed trace_two_processes
	expect 'of("histogram") | (map(.comm) | sort) == ["first", "second"] and all(.count >= 20)'
}

# bats test_tags=varies:kernel
@test "--comm takes tasks of exactly that name" {
	start workload sleep count=1000000 name=selected_not
	start workload sleep count=1000000 name=selected
	wait_until grep -qx selected "/proc/$last/comm"
	trace cpudist --json -P --comm selected 0.3 1
	expect "of(\"histogram\") | map(.pid) == [$last]"
	run_undisturbed trace taskwatch --json --comm selected --duration 0.1
	expect "of(\"event\") | length > 0 and all(.tid == $last)"
}

# bats test_tags=varies:kernel, varies:architecture
@test "-- CMD takes the command's descendants and no others" {
	start workload sleep count=1000000 name=bystander
	run_undisturbed trace cpudist --json -P -- sh -c 'sh -c "workload sleep count=30 name=grandchild; true"; true'
	expect 'of("histogram") | (map(.comm) | unique) == ["grandchild", "sh"] and (map(select(.comm == "grandchild")) | sum(.count) >= 30)'
}

# bats test_tags=varies:kernel
@test "in a PID namespace, IDs are the caller's, and a task outside has a row with none" {
	start workload sleep count=1000000 name=outsider
	run_undisturbed trace unshare --pid --fork --mount-proc cpudist --json -L -- workload threads threads=2 count=30
	expect 'of("histogram") | all(.pid == 2 and .tid < 100) and (map(select(.comm == "worker")) | sum(.count) >= 60)'
	trace unshare --pid --fork --mount-proc cpudist --json -P 0.3 1
	expect 'of("histogram") | any(.comm == "outsider" and .pid == null)'
}

@test "a target in a namespace of its own is shown with the caller's IDs" {
	start unshare --pid --fork --kill-child workload sleep count=1000000 name=contained
	wait_until pgrep -x -P "$last" contained >pid
	trace cpudist --json -P -p "$(<pid)" 0.3 1
	expect "of(\"histogram\") | map([.pid, .comm]) == [[$(<pid), \"contained\"]]"
}

@test "a hostile task name stays text in every format" {
	local name=$'a"<&>;\n\e[1m\\\xe2\x82' tool
	start workload sleep count=1000000 spin_us=200 name="$name"
	wait_until grep -q '<' "/proc/$last/comm"
	for tool in 'cpudist -P' 'taskwatch --trace trace.json' 'llcstat --events cs,faults' 'sysflame --now --user -f 997'; do
		# shellcheck disable=SC2086 # It is a command and its options.
		trace $tool --duration 0.4 -p "$last"
		expect_lines out 'a"<&>[;:]\?\?\[1m'
		cat out >>all
		# shellcheck disable=SC2086
		trace $tool --duration 0.4 -p "$last" --json
		expect '[.. | strings] | any(startswith("a\"<&>"))'
		cat out >>all
	done
	cat trace.json ./*.svg ./*.folded >>all
	iconv -f UTF-8 -t UTF-8 all >/dev/null
	[[ -z $(tr -d '\n -~\200-\377' <all) ]]
	xmllint --noout ./*.svg
	gojq empty trace.json
	expect_no_line <(grep -Ehv '^\[lost\] [0-9]+$' ./*.folded) '^[^a]'
}

@test "a task that stops matching --comm is left out, and is no loss" {
	local command
	for command in 'cpudist -O' 'cpudist --runq' migcost; do
		# shellcheck disable=SC2086 # A command and its options.
		run_undisturbed trace $command --json --comm sh -- sh -c 'sleep 0; workload hop count=20 cpu=0; exec workload hop count=20 cpu=0'
		expect 'lost == 0'
	done
}

# bats test_tags=varies:kernel
@test "in a PID namespace, a process stays selected after a thread that is not its leader calls exec" {
	trace unshare --pid --fork --mount-proc cpudist --json -O 1h -- workload exec count=300
	expect '(of("histogram") | sum(.count)) + lost >= 600' 'lost < 30'
}
