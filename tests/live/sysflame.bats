# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=requires:guest, varies:scheduler, varies:architecture
@test "sysflame writes nothing while the machine is idle" {
	mkdir captures
	trace sysflame --json --output-dir captures --duration 3.2
	expect "of(\"interval\") | length == 1 and (.[0].cpus | length == $(nproc))" \
		'of("interval") | all(.cpus | all(.percent < 10))' 'of("incident") == []'
	[[ -z $(ls -A captures) ]]
}

# bats test_tags=varies:scheduler, varies:architecture
@test "sysflame names the kernel function when dd reads /dev/zero" {
	start_tracer sysflame --json -i 1 -s 1 -g 50 --count 1 --cpus 1
	start prlimit --cpu=2 taskset -c 1 dd if=/dev/zero of=/dev/null bs=1M
	wait "$tracer"
	expect 'of("incident") | length == 1 and .[0].cpus == [1]' \
		'of("incident")[0] | .drawn + .lost + .idle + .user + .filtered == .taken and .tasks[0].name == "dd"' \
		"of(\"incident\")[0] | .samples == $(awk '{ total += $NF } END { print total }' ./*.folded) and (.svg | test(\"^[0-9]{8}_[0-9]{6}.svg$\"))"
	expect_share ./*.folded '^dd;.*;vfs_read' 0.7
	expect_lines ./*[0-9].svg '>Kernel time on CPU 1<' '<title>(read_zero|read_iter_zero) \([0-9]+ samples, [0-9.]+% of root, [0-9.]+% of parent\)'
	expect_no_line ./*.folded '^swapper;.*(halt|idle) [0-9]+$'
	xmllint --noout ./*.svg
}

# Fills CPU 1 with user time, so that the machine's other tasks cannot reach the threshold there.
reserve_cpu() {
	start nice -n -10 workload spin ms=600000 cpu=1
}

@test "sysflame holds a burst of 400 ms that is over at the trigger, wherever it falls" {
	local delay
	reserve_cpu
	for delay in 100 1300 1800; do
		hold_workload zero ms=400 delay_ms="$delay" cpu=1 fifo=1 name=burst
		start_tracer taskset -c 0 sysflame --json -i 2 -g 15 -s 0.1 --count 1 --cpus 1 --comm burst --output-dir "$delay"
		release_workload
		wait "$tracer"
		expect 'of("incident")[0].samples | . >= 50 and . <= 120'
		expect_share "$delay"/*.folded 'vfs_read' 0.6
	done
}

@test "sysflame's summary and differential graph show what grew" {
	reserve_cpu
	start_tracer sysflame -i 0.5 -s 0.5 -g 60 --count 1 --cpus 1
	wait_until grep -Eq '^[0-9:]{8} +1: *[0-9.]+' out
	sleep 1
	start nice -n -20 workload zero ms=600000 cpu=1 name=burst
	wait "$tracer"
	expect_lines out 'FUNCTIONS THAT GREW MOST' '^ +[0-9.]+ +[0-9]\.[0-9]  .*(zero|clear_user|rep_stos)' 'Tasks: burst' 'Wrote .*\.diff\.svg$'
	expect_lines ./*.diff.svg '<title>burst \(.*, \+[0-9.]+ against the baseline\)</title><rect [^>]* fill="#fa[0-9][0-9a-f]'
}

# bats test_tags=varies:kernel, varies:architecture
@test "sysflame --user names functions, also of a program that has exited, is deleted, or made them" {
	cp "$WORKLOAD" doomed
	start ./doomed calls ms=600000 wait=1 >held
	wait_until test -s held
	rm doomed
	kill -USR1 "$last"
	trace sysflame --json --now --user -s 0.3 -p "$last" --output-dir deleted
	kill "$last"
	expect_share deleted/*.folded '^doomed;.*known::spin\(unsigned long\)' 0.7

	# The first program outlasts the loading of the shell's symbols, which is slow in a guest.
	trace sysflame --json --now --user -s 1m --output-dir exited -- sh -c 'workload calls ms=2500; workload jit ms=1000'
	expect_share exited/*.folded 'main;.*known::spin' 0.1
	expect_share exited/*.folded 'jitted_loop' 0.1
}

@test "sysflame --user gives file and offset for a stripped program" {
	strip -o bare "$WORKLOAD"
	trace sysflame --json --now --user -s 1m -- ./bare calls ms=600
	expect_share ./*.folded 'bare\+0x[0-9a-f]+ ' 0.3
}

@test "sysflame marks a user stack that reaches the frame limit, and no other" {
	trace sysflame --json --now --user -s 1m --output-dir deep -- workload recursion depth=200 ms=200
	expect_lines deep/*.folded '^workload;\[truncated\](;spin_at_depth[^;]*){120,};known::spin'
	expect_no_line deep/*.folded '^workload;spin_at_depth'
	expect_lines deep/*.svg '<title>\[truncated\] '
	trace sysflame --json --now --user -s 1m --output-dir shallow -- workload recursion depth=100 ms=200
	expect_lines shallow/*.folded ';main(;run_recursion)?(;spin_at_depth[^;]*){99,}'
	expect_no_line shallow/*.folded 'truncated.*spin_at_depth'
}

@test "a filter in should_trace() chooses what sysflame draws" {
	start workload zero ms=600000 cpu=1 name=excluded
	local excluded=$last
	start workload zero ms=600000 cpu=1 name=included
	sysflame --source | sed "s/return is_selected(task);/return visible_id(task, false) != $excluded;/" >edited.c
	trace sysflame --json --program edited.c --now -s 0.3 -f 1000 --cpus 1
	expect 'of("incident")[0] | .filtered > 0 and (.tasks | any(.name == "included") and all(.name != "excluded"))'
}

@test "sysflame draws what it lost as a frame" {
	start workload zero ms=600000 cpu=1
	start_tracer sysflame --json --now -s 1m --buffer-size 4K --cpus 1
	kill -STOP "$tracer"
	sleep 1
	kill -CONT "$tracer"
	stop_tracer
	expect 'of("incident")[0] | .lost > 0 and .drawn + .lost + .idle + .user == .taken' 'last.lost.buffer_full > 0 and lost == of("incident")[0].lost'
	expect_lines ./*.folded '^\[lost\] [0-9]+$'
}
