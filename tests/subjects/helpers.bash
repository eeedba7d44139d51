# Usage: copy_subject NAME. A subject loads the libc beside it, so probes reach no other process.
copy_subject() {
	[[ -e $1 ]] || cp "${WORKLOAD%/*}/$1" "$1"
	[[ -e libc.so.6 ]] || cp "$(grep -om1 '/.*/libc\.so\.6$' /proc/self/maps)" libc.so.6
}
