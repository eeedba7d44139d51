# What `cmake --install` and the package put in place.
# shellcheck disable=SC2016 # $ in single quotes is the inner shell's.
source "$BATS_TEST_DIRNAME/../helpers.bash"

COMMANDS=(cpudist llcstat migcost sysflame taskwatch)

setup_file() {
	export PREFIX=$BATS_FILE_TMPDIR/prefix
	cmake --install "$BUILD" --prefix "$PREFIX" >/dev/null
}

@test "an installation that has been moved compiles and traces, and hotprobe reaches its own commands" {
	cp -r "$PREFIX" moved
	trace env PATH=/usr/sbin:/usr/bin moved/bin/hotprobe cpudist --no-cache --json -- "$WORKLOAD" sleep count=50
	expect 'first.tool == "cpudist"' 'of("histogram") | sum(.count) >= 49'
	trace moved/bin/cpudist --program moved/share/hotprobe/programs/cpudist.c 1ms 1
	trace moved/bin/hotprobe run --check moved/share/hotprobe/programs/examples/slow_wakeups.c
}

@test "the commands' own text compiles with no warning" {
	local command
	for command in cpudist migcost 'llcstat --events cs,migrations' 'sysflame -g 100' "taskwatch $$"; do
		# shellcheck disable=SC2086 # A command and its options.
		$command --verbose --no-cache --duration 1ms >out 2>err
		expect_lines err 'compile: '
		expect_no_line err 'warning'
	done
}

@test "each man page is clean, and each command's has the usual sections" {
	local page
	mandoc -Tlint -Wwarning "$PREFIX"/share/man/man[17]/*
	for page in "$PREFIX"/share/man/man1/*; do
		expect_lines "$page" '^.SH "?EXAMPLES' '^.SH "?FIELDS' '^.SH "?OVERHEAD' '^.SH "?EXIT STATUS'
	done
}

# Usage: options_in PAGE SECTION. Prints the options that head its entries, as --help spells them.
options_in() {
	sed -n "/^# $2\$/,/^# / p" "$ROOT/man/$1.1.md" | grep '^`-' | tr -d '`'
}

options_of() {
	hotprobe "$1" --list-options | awk -F '\t' '{ print ($2 == "." ? "" : "-" $2 ", ") "--" $1 ($3 == "." ? "" : " " $3) }'
}

@test "the manual and --help have the same options" {
	local command
	options_in hotprobe 'COMMON OPTIONS' | sort >common
	for command in "${COMMANDS[@]}" run flame list; do
		options_of "$command" | sort >"$command.options"
		case $command in
		list) options_in hotprobe OPTIONS ;;
		run | flame) options_in "hotprobe-$command" OPTIONS ;;
		*) options_in "$command" OPTIONS ;;
		esac | sort >own
		diff <(comm -23 own common) <(comm -23 "$command.options" common)
	done
	[[ -z $(sort ./*.options | comm -13 - common) ]]
}

@test "the links between the pages lead somewhere" {
	local page
	cat "$ROOT"/{README,man/*}.md | grep -oE "(hotprobe[a-z-]*|$(IFS='|' && echo "${COMMANDS[*]}"))\([0-9]\)" | sort -u >pages
	while read -r page; do
		page=${page/(/.}
		ls "$ROOT/man/${page%)}.md"
	done <pages
}

# Prints what bash offers for the last of the words.
complete_in_bash() {
	bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _hotprobe "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"' \
		"$PREFIX/share/bash-completion/completions/cpudist" "$@"
}

@test "bash and zsh complete commands and options" {
	[[ $(complete_in_bash hotprobe mig) == migcost ]]
	[[ $(complete_in_bash hotprobe run --wat) == --watch ]]
	[[ $(complete_in_bash cpudist --by) == --by-reason ]]
	FPATH=$PREFIX/share/zsh/vendor-completions zsh -fc '
		zmodload zsh/zpty && zpty shell zsh -fi
		zpty -w shell "fpath+=(/usr/share/zsh/functions/**/*(/)); autoload compinit; compinit -uD; echo \$((6 * 7))"
		zpty -r shell seen "*42*"
		zpty -w shell "hotprobe taskwatch --min-w"$(printf "\t")
		zpty -w shell "echo \$((7 * 8))"
		zpty -r shell seen "*56*" && print -r -- $seen' >out
	expect_lines out 'min-wait needs a value|requires an argument'
}

@test "systemd accepts the unit, which is installed but not enabled" {
	trace systemd-analyze verify --man=false "$PREFIX/lib/systemd/system/sysflame.service"
	[[ -z $(find "$PREFIX" -name '*.wants') ]]
}

@test "the package has no lintian error, needs no compiler, and shares no file with BCC's" {
	local deb=("$ROOT"/build-package/*.deb)
	lintian --allow-root --fail-on error "${deb[0]}"
	dpkg-deb --field "${deb[0]}" Depends >depends
	expect_lines depends 'libbpfcc' 'libbpf1'
	expect_no_line depends 'gcc |clang'
	dpkg-deb --contents "${deb[0]}" | awk '!/^d/ { print substr($6, 2) }' | sort >ours
	expect_lines ours '^/usr/bin/cpudist$' '^/usr/share/man/man1/cpudist.1.gz$'
	[[ -z $(dpkg --listfiles bpfcc-tools libbpf-tools | sort | comm -12 - ours) ]]
}
