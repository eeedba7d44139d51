# Every error about a program gives the user's own line and column.
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: expect_error_at TOKEN PATTERN LINE...
# The error must be at the first TOKEN of the last line, and must quote no generated code.
expect_error_at() {
	local line=${*: -1}
	local before=${line%%"$1"*}
	printf '%s\n' '#include <linux/sched.h>' "${@:3}" >probe.c
	expect_failure 1 "probe.c:$(($# - 1)):$((${#before} + 1)): .*$2" hotprobe run --check probe.c
	expect_no_line err 'hotprobe_|_leaf|_val\b|/virtual/'
	grep -qF -- "$line" err
}

@test "an error of the front end is at the user's column, in a map call and after one" {
	expect_error_at nonesuch 'undeclared identifier' 'BPF_HASH(counts);' \
		'int f(void *ctx) { counts.increment(1); counts.increment(nonesuch); return 0; }'
	expect_error_at 'task->in_execve' 'address of bit-field' 'BPF_HASH(counts);' \
		'int f(struct pt_regs *ctx, struct task_struct *task) { counts.increment(1); return task->in_execve; }'
	expect_lines err HOTPROBE_READ_BITFIELD
	expect_error_at filename 'no member' 'TRACEPOINT_PROBE(sched, sched_process_exec) {' 'return args->filename[0]; }'
	expect_lines err 'TP_DATA_LOC_READ_STR\(buffer, filename, '
	expect_no_line err headers
}

@test "what cannot be linked is rejected by name, at its use" {
	local start='int f(void *ctx) { char comm[16]; bpf_get_current_comm(comm, 16);'
	expect_error_at strcmp "function 'strcmp' is not defined" 'int strcmp(const char *, const char *) asm("strcmp");' \
		"$start return strcmp(comm, \"a long name\"); }"
	expect_error_at __builtin_memcmp "function 'memcmp' is not defined" "$start return !__builtin_memcmp(comm, ctx, comm[0]); }"
	expect_error_at missing "variable 'missing' is not defined" 'extern int missing;' "$start return missing; }"
	expect_error_at 'names[' "initializer of 'names' has an address" 'const char *names[] = { "a", "b" };' \
		"$start return !names[comm[0] & 1]; }"
	expect_error_at 'sum(' 'at most 5 arguments' \
		'static __attribute__((__noinline__)) int sum(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + f; }' \
		'int f(int *ctx) { return sum(ctx[0], ctx[1], ctx[2], ctx[3], ctx[4], ctx[5]); }'
	expect_error_at __builtin_memcpy "'memcpy' is not supported" "$start __builtin_memcpy(ctx, comm, comm[0]); return 0; }"
}

@test "a print, a declaration or a map size that cannot work is rejected at its line" {
	expect_error_at bpf_trace_printk 'takes 2 values, not 1' 'int f(void *ctx) { bpf_trace_printk("%d %d", 1); return 0; }'
	expect_error_at bpf_trace_printk "does not know '%n'" 'int f(void *ctx) { bpf_trace_printk("%n", ctx); return 0; }'
	expect_error_at bpf_trace_printk 'must be a constant string' 'int f(char *ctx) { bpf_trace_printk(ctx); return 0; }'
	expect_error_at HOTPROBE "'log10' is not a scale" 'BPF_HISTOGRAM(sizes);' 'HOTPROBE_SCALE(sizes, log10);'
	expect_error_at HOTPROBE "no function 'absent'" 'BPF_PROG_ARRAY(steps, 2);' 'HOTPROBE_ENTRY(steps, 1, absent);'
	expect_error_at BPF_HASH "map 'wrapped', 4294967300," 'BPF_HASH(wrapped, u32, u32, 4294967300);'
	expect_error_at BPF_RINGBUF "map 'wrapped', [0-9]{10,}," 'BPF_RINGBUF_OUTPUT(wrapped, 1048577);'
}

@test "a verifier error is at the user's column, also in a one-line function and in a subprogram" {
	expect_error_at '= 1' _or_null 'BPF_HASH(counts, u32);' \
		'int f(void *ctx) { u32 key = 0; counts.increment(key); u64 *count = counts.lookup(&key); *count = 1; return 0; }'
	expect_error_at return 'invalid mem access' 'BPF_HASH(tasks, u32, u64); static int get_pid(u64 address);' \
		'int f(void *ctx) { u32 key = 0; u64 *task = tasks.lookup(&key); return task ? get_pid(*task) : 0; }' \
		'static __attribute__((__noinline__)) int get_pid(u64 address) { return ((struct task_struct *)address)->pid; }'
	expect_lines err 'read each step by its address'
}

@test "an error after a comment of several lines is at its own line" {
	printf '%s\n' '#define ONE /* a' 'b */ 1' '/* c' 'd */ int f(void *ctx) { return ONE + nonesuch; }' >probe.c
	expect_failure 1 '^probe.c:4:38: error: use of undeclared' hotprobe run --check probe.c
	expect_lines err '^1 error generated'
}
