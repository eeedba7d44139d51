# shellcheck disable=SC2016 # $ in single quotes is jq's or the inner shell's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Starts a shell, $last, that has a grandchild. For a line on descriptor 5 it starts a child and exits.
start_family() {
	mkfifo requests
	start sh -c 'setpriv --pdeathsig KILL sh -c "setpriv --pdeathsig KILL workload sleep count=1000000 name=existing wait=1 >held; true" &
		read -r line <requests; workload sleep count=20 name=future; true'
	exec 5<>requests
	wait_until test -s held
}

# bats test_tags=varies:kernel
@test "--children takes existing and future descendants, and no others" {
	start workload sleep count=1000000 name=bystander
	start_family
	start_tracer cpudist --json -O -P --children -p "$last" 1h
	pkill -USR1 -x -P "$(pgrep -P "${started[-2]}")" existing
	echo >&5
	wait "$tracer"
	expect 'of("histogram") | (map(.comm) | unique) == ["existing", "future", "sh"] and all(.comm == "sh" or .count > 0)'
}

@test "without --children, a text report says how many descendants it left out" {
	start_family
	trace taskwatch --summary --duration 10ms "$last"
	expect_lines out '^Left out 2 descendant processes; --children traces them too\.$'
	trace taskwatch --summary --duration 10ms --children "$last"
	expect_no_line out 'Left out'
	expect_lines out '^ *[0-9]+ existing '
	expect_failure 2 'children needs an ID' cpudist --children
}

@test "--children reports a sleeping descendant whose parent has exited" {
	mkfifo requests
	start sh -c 'workload sleep count=1 name=existing wait=1 >held & echo $! >orphan; read -r line <requests'
	exec 5<>requests
	wait_until test -s held -a -s orphan
	start_tracer cpudist --json -O -P --children -p "$last" 1h
	echo >&5
	wait "$tracer"
	kill "$(<orphan)"
	expect 'of("histogram") | map(select(.comm == "existing") | .unfinished) == [1]'
}
