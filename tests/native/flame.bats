# hotprobe flame, and the renderer that it shares with sysflame.
source "$BATS_TEST_DIRNAME/../helpers.bash"

write_stacks() {
	cat >stacks <<-'END'
		main;parse;read_token 400
		main;emit;ns::f::operator()(int, char const*) 50
		main;parse 150
		idle;</title><script>throw 1</script>&"]]> 100
		main;emit 250
		main;parse;read_token 50
	END
}

@test "in Chromium the widths are the counts, and hover, zoom, search and reset work" {
	write_stacks
	hotprobe flame stacks >graph.svg
	xmllint --noout graph.svg
	run_node_script flame.mjs graph.svg
}

@test "CRLF, a byte-order mark, blank lines, a pipe and a missing last newline change nothing" {
	write_stacks
	hotprobe flame --title t stacks >clean.svg
	{ printf '\xef\xbb\xbf' && sed 's/$/\r\n/' stacks | head -c -3; } | hotprobe flame --title t | cmp - clean.svg
}

@test "fractional counts add up, and a bad line is named by its number" {
	printf 'a;b 0.25\na;b 1.5\n' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>b \(1.75 samples'
	printf 'a;b 1\n\na;b many\n' >stacks
	expect_failure 1 'stacks, line 3: ' hotprobe flame stacks
	printf 'a 1\rb 2\r' >stacks
	expect_failure 1 'line 1: .*carriage return' hotprobe flame stacks
	printf 'a;b -1\n' >stacks
	expect_failure 1 'stacks, line 1: ' hotprobe flame stacks
}

@test "--diff gives each box its change" {
	printf 'a;grew 10\na;shrank 30\n' >before
	printf 'a;grew 35\na;shrank 5\n' | hotprobe flame --diff before >graph.svg
	expect_lines graph.svg '<title>grew .*, \+25 against' '<title>shrank .*, -25 against'
}

@test "a comment that ends in a number is no stack, but a task's name can start with #" {
	printf '# duration: 1000100\n#rate 99\n# command: a; sleep 5\nmain;parse 600\n#1;render 400\n' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>all \(1000 samples' '<title>#1 \(400 samples'
}

@test "samples without a stack count in the root, and get no box" {
	printf 'main;parse 600\n 3\n' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>all \(603 samples'
	[[ $(grep -c '<g data-start' graph.svg) == 3 ]]
}

@test "two count columns give the graph that --diff gives" {
	printf 'main;parse 100\nmain;worker 2 30\n 1\n' >before
	printf 'main;parse 300\nmain;worker 2 20\n 4\n' >after
	printf '# before after\nmain;parse 100 300\nmain;worker 2\t30\t20\n 1 4\n' >both
	hotprobe flame both >graph.svg
	expect_lines graph.svg '<title>parse \(300 .*, \+200 against' '<title>worker 2 \(20 .*, -10 against'
	hotprobe flame after --diff before | cmp - graph.svg
	cmp <(hotprobe flame after --diff before --normalize) <(hotprobe flame both --normalize)
	expect_failure 1 'both has two counts on each line, but --diff needs one' hotprobe flame after --diff both
	expect_failure 2 'normalize goes with --diff' hotprobe flame after --normalize
}

@test "a missing second count is an error, unless --columns 1 says that names end in numbers" {
	printf 'worker 1 10\nworker 2 20\nmain 5\n' >stacks
	expect_failure 1 'stacks, line 3: expected two counts.*--columns 1' hotprobe flame stacks
	hotprobe flame --columns 1 stacks >graph.svg
	expect_lines graph.svg '<title>worker 2 \(20 samples'
	printf '1234 5\n' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>1234 \(5 samples'
}

@test "a baseline without samples gets a message, and no graph" {
	write_stacks
	expect_failure 1 'baseline in /dev/null has no samples' hotprobe flame stacks --diff /dev/null
}

@test "no stacks get a message, and one or 500,000 a graph of modest size" {
	expect_failure 1 'has no samples' hotprobe flame /dev/null
	echo 'only 1' | hotprobe flame | xmllint --noout -
	seq 500000 | awk '{ print "a" $1 % 50 ";b" $1 % 1000 ";c" $1 " 1" }' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>all \(500000 samples'
	(($(grep -c '<g data-start' graph.svg) <= 25000))
}

@test "when equal boxes are too many, the deepest are left out" {
	seq 1300 | awk '{ for (i = 0; i < 20; i++) printf "f%d_%d;", $1, i; print "leaf 1" }' | hotprobe flame >graph.svg
	expect_lines graph.svg '<title>f1300_18 '
}

@test "a stack at the limit of depth is drawn, and one that is too deep or too long is refused in little memory" {
	seq -s ';' 4096 | sed 's/$/ 1/' | hotprobe flame | xmllint --noout -
	seq -s ';' 4097 | sed 's/$/ 1/' >deep
	expect_failure 1 'deep, line 1: .*limit of 4096' hotprobe flame deep
	expect_failure 1 'zero, line 1: ' prlimit --as=100000000 --cpu=2 hotprobe flame /dev/zero
	tr '\0' a </dev/zero | expect_failure 1 'line 1: .*limit' prlimit --as=100000000 --cpu=2 hotprobe flame
}

@test "flame and --source need no privilege" {
	write_stacks
	setpriv --bounding-set=-all --inh-caps=-all hotprobe flame stacks | xmllint --noout -
	setpriv --bounding-set=-all --inh-caps=-all cpudist --source | grep -c sched_switch
}
