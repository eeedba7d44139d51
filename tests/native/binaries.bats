# Probes on programs that need a toolchain at test time.
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "probes on a Go function survive the growth of its stack, and count each call once" {
	cat >main.go <<-'END'
		package main

		//go:noinline
		func descend(depth int) int {
			var padding [100]int
			if depth > 0 {
				padding[depth%100] = descend(depth - 1)
			}
			return padding[99]*0 + 7
		}

		func main() { println(descend(999)) }
	END
	GOCACHE=$PWD/cache go build -o program main.go
	hotprobe run --json --output out "$PROBES/returns.c" --attach on_call=uprobe:./program:main.descend \
		--attach on_return=uretprobe:./program:main.descend -- ./program
	expect 'entries("calls")[0].value == 1000' 'entries("results") == [{key: 7, value: 1000}]'
}

@test "a loop to the first instruction of a Go function is not taken for a stack check" {
	cat >main.go <<-'END'
		package main

		//go:noinline
		func countDown(value int) int {
		loop:
			value -= 3
			if value == 1 {
				return 1
			}
			if value > 0 {
				goto loop
			}
			return value
		}

		func main() { println(countDown(10), countDown(12)) }
	END
	GOCACHE=$PWD/cache go build -o program main.go
	hotprobe run --json --output out "$PROBES/returns.c" --attach on_call=uprobe:./program:main.countDown -- ./program
	expect 'entries("calls")[0].value == 2'
}

@test "a library's short name gives its highest version, by LD_LIBRARY_PATH or ld.so.cache" {
	local version
	mkdir libraries
	for version in 2 10; do
		echo "void version_$version(void) {}" | cc -shared -x c - "-Wl,-soname,libsample.so.$version" -o "libraries/libsample.so.$version"
	done
	[[ $(LD_LIBRARY_PATH=$PWD/libraries hotprobe list 'uprobe:sample:version*') == uprobe:sample:version_10 ]]
	ldconfig -X -C cache -f /dev/null "$PWD/libraries"
	unshare --mount sh -c 'mount --bind cache /etc/ld.so.cache &&
		hotprobe list "uprobe:libsample:version*" && hotprobe list "uprobe:libsample.so.2:version*"' >out
	[[ $(<out) == $'uprobe:libsample:version_10\nuprobe:libsample.so.2:version_2' ]]
}
