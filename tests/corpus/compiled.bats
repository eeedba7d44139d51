# The probe text of Debian's BCC tools.
source "$BATS_TEST_DIRNAME/../helpers.bash"

CORPUS=$BUILD/corpus

# Stock libbcc compiles 65 of them with the headers of 6.1, and only 49 with those of 6.12.
STOCK_COMPILES=65

# Usage: compile_corpus HEADERS [LAUNCHER...]
# Prints each program that compiles, with a hash of each of its functions.
compile_corpus() {
	# shellcheck disable=SC2016 # For the inner shell.
	printf '%s\n' "$CORPUS"/*.c | "${@:2}" xargs -P "$(nproc)" -I {} sh -c '
		code=$(hotprobe run --check --verbose --no-cache --headers "$1" $(cat "${0%.c}.flags") "$0" 2>&1 |
			sed -n "s/.*: code: //p")
		[ -z "$code" ] || echo "${0##*/}" $code' {} "$1" | sort
}

get_header_tree() {
	local kernel
	kernel=$("$ROOT/tests/guest/fetch" "$1")
	echo "$kernel/root/usr/src/linux-headers-$(<"$kernel/release")"
}

setup_file() {
	export WITH_HEADERS=$BATS_FILE_TMPDIR/6.12
	compile_corpus "$(get_header_tree 6.12)" >"$WITH_HEADERS"
}

@test "what compiles with the headers of 6.1 compiles with those of 6.12, and precompiling changes no instruction" {
	compile_corpus "$(get_header_tree 6.1)" >older
	(($(wc -l <older) >= STOCK_COMPILES))
	[[ -z $(comm -23 <(cut -d ' ' -f 1 older) <(cut -d ' ' -f 1 "$WITH_HEADERS")) ]]
	HOTPROBE_NO_PCH=1 compile_corpus "$(get_header_tree 6.12)" | diff - "$WITH_HEADERS"
}

@test "95% of what compiles with the headers of 6.12 compiles with its BTF alone, to the same instructions" {
	"$ROOT/tests/corpus/guest_kernel.py" 6.12 vmlinux
	compile_corpus btf unshare --mount sh -c 'mount --bind vmlinux /sys/kernel/btf/vmlinux && exec "$@"' sh >with_btf
	join -v 1 "$WITH_HEADERS" with_btf | cut -d ' ' -f 1 | tee failures
	(($(wc -l <failures) * 20 <= $(wc -l <"$WITH_HEADERS")))
	# profile.c selects a constant by CONFIG_X86_5LEVEL, which BTF does not show. Either value serves it.
	join -o 1.1 <(comm -23 "$WITH_HEADERS" with_btf) with_btf | sed /^profile.c$/d | diff /dev/null -
}
