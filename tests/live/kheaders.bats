# For the guest whose only headers are kheaders.
# bats file_tags=requires:guest, requires:kheaders
source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "cold starts at once all succeed, and unpack the headers once" {
	local all=()
	for _ in {1..4}; do
		HOTPROBE_CACHE_DIR=cache start with_emulated_compiler hotprobe run --check -e 'RAW_TRACEPOINT_PROBE(sched_switch) { return 0; }' >>out
		all+=("$last")
	done
	wait "${all[@]}"
	(($(grep -c verified out) == 4 && $(find cache -maxdepth 1 -name '*.kheaders*' | wc -l) == 1))
}
