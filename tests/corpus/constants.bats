# The macros and inline functions that stand in for a kernel's headers, against the real ones.
source "$BATS_TEST_DIRNAME/../helpers.bash"

KERNELS=(bare 6.1 6.1-rt 6.12 sid arm64)

@test "every supplied definition has the value that the headers of each test kernel give it" {
	local kernel
	mkdir "${KERNELS[@]}"
	# shellcheck disable=SC2016 # For the inner shell.
	printf '%s\n' "${KERNELS[@]}" | PYTHONDONTWRITEBYTECODE=1 xargs -P "$(nproc)" -I {} sh -c 'cd "$1" && "$0" "$@" >out' \
		"$ROOT/tests/corpus/compare_constants.py" {} "$BUILD/tests/print_declarations"
	for kernel in "${KERNELS[@]}"; do
		expect_no_line "$kernel/out" '^different'
		expect_lines "$kernel/out" '^same O_DIRECT ' '^same TASK_RUNNING ' '^same htons\(' '^same EXPANSION\(sk_state\)'
		[[ $kernel == bare ]] || expect_lines "$kernel/out" '^same DNAME_INLINE_LEN ' '^same REQ_SYNC ' '^same CONFIG_NET_NS '
	done
	expect_lines sid/out '^same __GFP_IO ' '^same RQF_STARTED '
	# A kernel can predate an ABI constant, but the newest must know all of them.
	expect_no_line sid/out '^unknown'
}
