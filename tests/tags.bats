# The tags of the live tests, against the suites of suites.cmake.
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "every live test is selected by some suite" {
	# shellcheck disable=SC2086 # Options.
	[[ $(bats --count $LIVE_FILTERS "$ROOT/tests/live") == "$(cat "$ROOT"/tests/live/*.bats | grep -c '^@test')" ]]
}

@test "every tag is one that the suites know" {
	sed -n 's/^# bats [a-z]*_tags=//p' "$ROOT"/tests/*/*.bats | tr -s ', ' '\n' | sort -u >used
	# shellcheck disable=SC2086 # A list.
	{ printf 'requires:%s\n' $REQUIREMENTS && grep -oE 'varies:[a-z]+' <<<"$LIVE_FILTERS"; } | sort -u | diff - used
}
