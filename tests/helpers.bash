# What the bats files share. HOTPROBE_BUILD is the build directory to test.
# hotprobe-architecture(7) explains the tags with which a test declares where it runs.

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/..")
BUILD=${HOTPROBE_BUILD:-$ROOT/build}
# Never the sanitized workload, which adds tasks and page faults of its own.
WORKLOAD=${BUILD%-sanitized}/tests/workload
PATH=$BUILD/bin:${WORKLOAD%/*}:$PATH
export EXAMPLES=$ROOT/programs/examples PROBES=$ROOT/tests/probes

# shellcheck source=timeouts.bash
source "$ROOT/tests/timeouts.bash"
ATTEMPT_LIMIT=40

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	started=()
	echo null >workload_stats
}

teardown() {
	local pid job_pids running=()
	job_pids=$(jobs -p)
	for pid in "${started[@]}"; do
		# Only what is still this shell's child: an ID can have been reused.
		[[ $'\n'$job_pids$'\n' != *$'\n'$pid$'\n'* ]] || running+=("$pid")
	done
	# All are killed before any is awaited, since one can starve another.
	if ((${#running[@]})); then
		kill -KILL "${running[@]}" 2>/dev/null || true
		wait "${running[@]}" 2>/dev/null || true
	fi
	! in_guest || ! declare -F restore_machine >/dev/null || restore_machine
}

# Replaces what bats calls at a timeout, which sends SIGTERM: a command that hangs may have blocked that.
bats_kill_childprocesses_of() {
	pkill -KILL -P "$1"
}

in_guest() {
	[[ -e /run/exchange/job ]]
}

# Runs a command with the real compile helper, in a guest that has replaced it by compile-proxy.
with_emulated_compiler() {
	# shellcheck disable=SC2016 # For the inner shell.
	unshare --mount sh -c '! mountpoint -q "$0" || umount "$0"; exec "$@"' "$BUILD/libexec/hotprobe/compile" "$@"
}

has_kprobes() {
	[[ -d /sys/bus/event_source/devices/kprobe ]]
}

# Polls a command until it succeeds.
wait_until() {
	local start_seconds=$SECONDS
	until "$@"; do
		((SECONDS < start_seconds + WAIT_TIMEOUT_SECONDS)) || {
			echo "timed out after $WAIT_TIMEOUT_SECONDS s waiting for: $*" >&2
			return 1
		}
		# A long wait is for an emulated compile, which polling would slow down.
		if ((SECONDS < start_seconds + 2)); then sleep 0.02; else sleep 0.3; fi
	done
}

# Starts a command in the background, and sets $last to its PID.
start() {
	"$@" 3>&- &
	last=$!
	started+=("$last")
}

has_output_or_exited() {
	[[ -s $1 ]] || ! kill -0 "$2" 2>/dev/null
}

# Starts a tracer, sets $tracer, and returns once its probes are live. It writes `out` and `err`.
start_tracer() {
	[[ ! -e out ]] || rm out
	start "$@" >out 2>err
	tracer=$last
	wait_until has_output_or_exited out "$tracer"
	[[ -s out ]] || {
		cat err >&2
		return 1
	}
}

stop_tracer() {
	kill -INT "$tracer"
	wait "$tracer"
}

# Starts a workload that is asleep until release_workload, and sets $workload.
hold_workload() {
	: >held
	start "${launcher[@]}" workload "$@" wait=1 >held
	workload=$last
	wait_until test -s held
}
launcher=()

release_workload() {
	kill -USR1 "$workload"
}

# Traces a held workload by its PID, from its release to its exit.
trace_held() {
	start_tracer "$@" -p "$workload"
	release_workload
	wait "$tracer" || {
		cat err >&2
		return 1
	}
}

# Usage: trace_workload WORKLOAD [SETTING...] -- TRACER [OPTION...]
trace_workload() {
	local settings=()
	while [[ $1 != -- ]]; do
		settings+=("$1")
		shift
	done
	hold_workload "${settings[@]}"
	trace_held "${@:2}"
}

# Traces a held workload that has then_wait=1, up to but not including its exit. In a guest an exit
# sleeps, to close the libraries on the host.
# With $delay_seconds, the workload is released that long after the tracer has started.
trace_until_finished() {
	start_tracer "$@" -p "$workload"
	[[ ! -v delay_seconds ]] || sleep "$delay_seconds"
	release_workload
	wait_until grep -q finished held
	stop_tracer
}

# Runs a tracer to its end. It must succeed, and print nothing on stderr.
trace() {
	if ! "$@" >out 2>err || [[ -s err ]]; then
		cat err >&2
		return 1
	fi
}

# Sets $unreported_count to the number of context switches that have bypassed sched_switch since the
# test's first call. Some sandboxes' kernels fire no tracepoint while one of their own tasks runs.
# Perf counters give the number, without hotprobe or BPF.
count_unreported_switches() {
	if [[ ! -v detector_PID ]]; then
		coproc detector { exec workload unreported 3>&-; }
		started+=("$detector_PID")
	fi
	echo >&"${detector[1]}"
	read -r -u "${detector[0]}" unreported_count
}

# Runs a measurement, which must assert nothing. Outside a guest it is repeated, before anything looks
# at its output, until the kernel has reported every context switch during it. Such a sandbox runs a task
# each second, so a measurement that takes more than half a second needs a guest.
run_undisturbed() {
	local attempt count_before
	if in_guest; then
		"$@"
		return
	fi
	for ((attempt = 1; attempt <= ATTEMPT_LIMIT; attempt++)); do
		count_unreported_switches
		count_before=$unreported_count
		"$@"
		count_unreported_switches
		((unreported_count != count_before)) || return 0
		echo "# disturbed: attempt $attempt of $ATTEMPT_LIMIT, $((unreported_count - count_before)) unreported switches: $BATS_TEST_DESCRIPTION" >&3
	done
	echo "all $ATTEMPT_LIMIT attempts were disturbed: $*" >&2
	return 1
}

# Each argument is a jq condition on the list of records in `out`, which must all hold.
# $stats is what a workload wrote to `workload_stats`, and $workload its PID.
expect() {
	local program='' condition failed index=0
	for condition in "$@"; do
		program+="(if [$condition] == [true] then empty else \$ARGS.positional[$index] end), "
		index=$((index + 1))
	done
	# jq 1.6 takes ten times as long to start.
	failed=$(gojq --slurp --raw-output --slurpfile all_stats workload_stats --argjson workload "${workload:-0}" "
		def of(kind): [.[] | select(.type == kind)];
		def events(name): [of(\"event\")[] | select(.event == name)];
		def entries(name): of(\"map\") | map(select(.name == name)) | last | .entries;
		def sum(f): map(f) | add // 0;
		def near(target; share): (. - target | fabs) <= share * target;
		def lost: last | .lost | add // 0;
		\$all_stats[0] as \$stats | $program empty" --args "$@" <out) || return 1
	[[ -z $failed ]] || {
		printf 'assertion failed: %s\nworkload_stats: %s\n' "${failed//$'\n'/$'\nassertion failed: '}" "$(<workload_stats)" >&2
		tail -n 8 out | cut -c 1-900 >&2
		return 1
	}
}

# Each argument is an extended regular expression that some line of the file must match.
expect_lines() {
	local file=$1 pattern
	shift
	for pattern in "$@"; do
		grep -Eq -- "$pattern" "$file" || {
			echo "assertion failed: no line of $file matches: $pattern" >&2
			head -n 40 "$file" | cut -c 1-300 >&2
			return 1
		}
	done
}

expect_no_line() {
	if grep -E -m 3 -- "$2" "$1" >&2; then
		echo "assertion failed: $1 has a line that matches: $2" >&2
		return 1
	fi
}

# Usage: expect_failure STATUS PATTERN COMMAND...
expect_failure() {
	local expected=$1 pattern=$2 status=0
	shift 2
	"$@" >out 2>err || status=$?
	if ((status != expected)) || [[ -s out ]]; then
		echo "assertion failed: exit status $status, where $expected and no output were expected: $*" >&2
		cat out err >&2
		return 1
	fi
	expect_lines err "$pattern"
}

# The stacks of a .folded file that match must have at least this share of its counts.
# Usage: expect_share FILE PATTERN MINIMUM_SHARE
expect_share() {
	awk -v pattern="$2" -v minimum="$3" '
		{ total += $NF } $0 ~ pattern { matched += $NF }
		END { if (total == 0 || matched < minimum * total) { print "assertion failed: " matched + 0 " of " total + 0 " match " pattern; exit 1 } }' "$1" || {
		sort -t ' ' -k 2 -n -r "$1" | head -n 8 >&2
		return 1
	}
}

get_resident_kib() {
	awk '/^VmRSS/ { print $2 }' "/proc/$1/status"
}

count_descriptors() {
	local all=("/proc/$1/fd/"*)
	echo "${#all[@]}"
}

# Runs a script of tests/node.
run_node_script() {
	NODE_PATH=$ROOT/build/node/node_modules node "$ROOT/tests/node/$1" "${@:2}"
}
