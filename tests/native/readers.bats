# What the commands write for other programs, read by those programs.
# shellcheck disable=SC2016 # $ in single quotes is jq's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

PATH=$ROOT/build/prometheus/usr/bin:$PATH

@test "Chrome's trace engine finds taskwatch's tracks and arrows" {
	trace_workload sleep count=25 us=2000 spin_us=200 cpu=1 -- taskwatch --summary --trace trace.json
	run_node_script trace.mjs trace.json >out
	expect 'of("track") | any(.tid == $workload and .name == "workload" and
		(.slices | map(select(. == "sleeping")) | length >= 20) and (.slices | index("waiting for a CPU")))' \
		'of("track") | any(.name == "CPU 1" and (.slices | map(select(. == "workload")) | length >= 20))' \
		'of("arrows")[0].count >= 20'
}

@test "pprof's reader finds the stacks of the folded file" {
	GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$BUILD/go go build -o read-profile "$BATS_TEST_DIRNAME/pprof.go"
	trace sysflame --now --pprof -f 200 -s 1m -- workload zero ms=500
	./read-profile <./*.pb.gz | awk '{ $NF /= 5e6; print }' | sort >read-back
	sort ./*.folded | diff - read-back
	expect_share read-back 'read_zero' 0.5
}

@test "promtool accepts each command's metrics, which have its losses" {
	local command
	for command in 'cpudist --by-reason' migcost 'llcstat --events page-faults,major-faults' 'sysflame -i 0.1 -g 100'; do
		# shellcheck disable=SC2086 # A command and its options.
		trace $command --prometheus metrics.prom -- workload hop count=100
		promtool check metrics <metrics.prom
		expect_lines metrics.prom '^hotprobe_.*lost.*cause="table_full".* 0$'
	done
	[[ $(echo ./*.prom*) == ./metrics.prom ]]
}

@test "metrics are cumulative over the intervals" {
	run_undisturbed trace_workload hop count=300 cpu=0 -- migcost --interval 10ms -f 0 -t 1 --prometheus metrics.prom
	[[ $(awk '/^hotprobe_migcost_cost.*_count/ { total += $NF } END { print total }' metrics.prom) == 300 ]]
}

# Prints the port that the kernel gave a server.
port_of() {
	ss --no-header --listening --tcp --numeric --processes | sed -n "s/.*127.0.0.1:\([0-9]*\) .*pid=$1,.*/\1/p" | grep .
}

# Usage: query PORT EXPRESSION. Fails while there is no answer.
query() {
	curl --silent --noproxy '*' --data-urlencode "query=$2" "http://127.0.0.1:$1/api/v1/query" |
		gojq --exit-status --compact-output '.data.result[0].value[1] | tonumber' >out 2>/dev/null
}

@test "through node_exporter, Prometheus gives the median of stints of a known length" {
	mkdir textfiles
	trace cpudist --prometheus textfiles/cpudist.prom -- workload sleep count=100 spin_us=3000 us=1000 cpu=1 fifo=1

	start prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=textfiles 2>exporter.log
	wait_until port_of "$last"
	echo "scrape_configs: [{job_name: node, scrape_interval: 200ms, static_configs: [{targets: ['127.0.0.1:$(port_of "$last")']}]}]" >config
	start prometheus --web.listen-address=127.0.0.1:0 --config.file=config --storage.tsdb.path=data 2>prometheus.log
	wait_until port_of "$last"

	wait_until query "$(port_of "$last")" 'histogram_quantile(0.5, hotprobe_cpudist_on_cpu_seconds_bucket)'
	expect 'first | near(0.003; 0.1)'
}
