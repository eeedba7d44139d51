# The warning options of `hotprobe run`, and the limit on the size of a program.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: write_padded FILE SIZE CONTENT. Appends a comment, so that FILE has SIZE bytes.
write_padded() {
	printf '%s\n/*%*s*/\n' "$3" $(($2 - ${#3} - 6)) '' >"$1"
}

@test "a program and its includes can have 4 MiB, and not a byte more" {
	local index mebibyte=$((1 << 20)) includes=$'#include "1.h"\n#include "2.h"\n#include "3.h"\n#include "4.h"'
	write_padded main.c 1000 "$includes"$'\nint f(void *ctx) { return 0; }'
	for index in 1 2 3; do
		write_padded "$index.h" "$mebibyte" ''
	done
	write_padded 4.h $((mebibyte - 1000)) ''
	trace hotprobe run --check main.c
	write_padded 4.h $((mebibyte - 999)) ''
	expect_failure 1 'main.c:4: with 4.h, .* exceed the limit of 4 MiB' hotprobe run --check main.c
}

@test "the size limit counts a file whose own content follows its #include" {
	local index
	for index in 1 2 3 4 5; do
		write_padded "$index.h" 1000000 "#include \"$((index + 1)).h\""
	done
	echo 'int f(void *ctx) { return 0; }' >6.h
	expect_failure 1 'exceed the limit of 4 MiB' hotprobe run --check 1.h
}

@test "-W and -w control the compiler's warnings, and are part of the cache key" {
	echo 'int f(void *ctx) { int unused; return 1 << 40; }' >probe.c
	hotprobe run --check --verbose probe.c 2>err
	expect_lines err 'Wshift-count-overflow'
	hotprobe run --check --verbose -Wall -Wno-shift-count-overflow probe.c 2>err
	expect_lines err 'Wunused-variable'
	expect_no_line err 'Wshift-count-overflow'
	hotprobe run --check --verbose -w probe.c 2>err
	expect_lines err 'compile: '
	expect_no_line err 'warning'
	expect_failure 1 '^probe.c:1:[0-9]+: error: shift count' hotprobe run --check -Werror probe.c
	trace hotprobe run --check -Wall -Wextra -Werror -e 'int f(void *ctx) { return ctx != 0; }'
	trace hotprobe run --check -Wall -Werror "$EXAMPLES/slow_wakeups.c"
}

@test "no warning option admits what the compiler cannot build, or passes another option" {
	local option
	for option in -w -Wno-vla -Wno-error=vla; do
		expect_failure 1 'error: variable length array' hotprobe run --check "$option" \
			-e 'int f(void *ctx) { char a[bpf_get_prandom_u32() % 8 + 1]; return bpf_get_current_comm(a, 1); }'
	done
	expect_failure 2 "'p,-DNAME' is not a warning option" hotprobe run --check -Wp,-DNAME -e 'int f(void *ctx) { return 0; }'
}
