/* Uses constants, variables and subprograms, at the exit of the process PID. */
struct pair {
	int first, second;
};

static const u32 primes[] = { 2, 3, 5, 7, 11, 13, 17, 19 };
static const char names[][8] = { "zero", "one", "two" };
struct pair initialized = { 40, -2 };
u64 run_count;

BPF_HASH(sums, u32, u64);
BPF_ARRAY(quotients, s64, 4);

static __attribute__((__noinline__)) u64 get_prime(u32 index)
{
	return primes[index & 7];
}

static __attribute__((__noinline__)) int add_prime(u32 key, u32 index)
{
	sums.increment(key, get_prime(index));
	return 0;
}

TRACEPOINT_PROBE(sched, sched_process_exit)
{
	static int calls = 10;

	if (bpf_get_current_pid_tgid() >> 32 != PID)
		return 0;
	run_count++;
	calls++;
	initialized.first += 2;
	add_prime(1, run_count + 3);
	add_prime(1, run_count + 6);
	bpf_trace_printk("%s %s", names[run_count & 1], run_count == 1 ? "first" : "later");

	/* -7, which the compiler cannot know. */
	s64 dividend = initialized.second - 5;
	quotients.increment(0, dividend / initialized.second);
	quotients.increment(1, dividend % initialized.second);
	quotients.increment(2, (int)dividend / 3);
	quotients.increment(3, initialized.first / dividend);
	return 0;
}
