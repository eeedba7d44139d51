# For a guest of 512 MB. The last test locks its kernel down for good.
# bats file_tags=requires:guest, requires:low-memory
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "all five commands run at once with pid_max at its limit" {
	sysctl -q kernel.pid_max=4194304
	launcher=(workload as id=4194000 --)
	hold_workload hop count=50 cpu=0
	local tool tracers=()
	for tool in 'cpudist -L --runq' migcost taskwatch 'llcstat --events cs,migrations 1h' sysflame; do
		# shellcheck disable=SC2086 # A command and its options.
		start_tracer $tool --json -p 4194000
		mv out "${tool%% *}.json"
		tracers+=("$tracer")
	done
	kill -USR1 4194000
	wait "${tracers[@]}"
	cat ./*.json >out
	expect 'of("histogram") | all(.tid == 4194000) and sum(.count) >= 100' 'of("migrations") | sum(.count) == 100' \
		'of("summary")[0] | .tid == 4194000 and .migrations == 100' 'of("task") | sum(.misses) == 100' 'of("end") | length == 5'
}

@test "sysflame names a function of a module that was loaded after it started" {
	start_tracer sysflame --json -i 0.5 -s 0.5 -g 50 --cooldown 0 --cpus 1
	workload zero ms=1000 cpu=1
	wait_until grep -q '"incident"' out
	modprobe brd rd_nr=1 rd_size=4096
	start taskset -c 1 sh -c 'while dd if=/dev/ram0 of=/dev/null bs=1M iflag=direct status=none; do :; done'
	wait_until sh -c 'grep -q "brd_[a-z_]* \[brd\]" ./*.folded'
}

@test "sysflame's unit captures a spike, with only the privilege that it grants" {
	with_emulated_compiler "$CMAKE_COMMAND" --install "$BUILD" --prefix /usr/local >/dev/null
	echo 'SYSFLAME_OPTIONS=-i 0.5 -s 0.5 -g 50 --cpus 1 --user --prometheus /run/sysflame/sysflame.prom' >/etc/default/sysflame
	# Only this unit starts, and what it says goes to a file.
	mkdir -p /etc/systemd/system/sysflame.service.d /sys/fs/cgroup/manager
	printf '[Unit]\nDefaultDependencies=no\n[Service]\nStandardOutput=file:%s\n' "$PWD/log" \
		>/etc/systemd/system/sysflame.service.d/alone.conf
	# shellcheck disable=SC2016 # For the inner shell.
	start sh -c 'echo $$ >/sys/fs/cgroup/manager/cgroup.procs
		container=test exec unshare --pid --kill-child --mount-proc --cgroup sh -c "umount /sys/fs/cgroup; exec /lib/systemd/systemd --unit=sysflame.service"'
	wait_until test -s log
	cat log
	expect_lines log '^Watching'
	# The service sees only the processes of its own PID namespace.
	nsenter --pid="/proc/$last/ns/pid_for_children" workload zero ms=2000 cpu=1
	wait_until grep -q Wrote log
	expect_share /var/lib/private/sysflame/*.folded 'read_zero' 0.5
	expect_lines log 'cannot read /proc/[0-9]+/maps; --user needs CAP_SYS_PTRACE'
	setpriv --reuid=65534 --regid=65534 --clear-groups grep -q '^hotprobe_sysflame_kernel_ratio' /run/sysflame/sysflame.prom
}

@test "lockdown is named as the obstacle" {
	echo confidentiality >/sys/kernel/security/lockdown
	expect_failure 1 "lockdown is set to 'confidentiality'" cpudist
	local status=0
	hotprobe doctor >out || status=$?
	((status == 1))
	expect_lines out 'NO  lockdown' 'NO  cpudist'
}
