/*
 * Each file that is opened, by whom, and the descriptor or the negative errno that came of it.
 *
 *   hotprobe run files_opened.c -- make
 *
 * `hotprobe list -v 'syscalls:*openat'` shows what `args` holds.
 */
struct opening {
	u32 pid;
	char comm[16];
	int result;
	char path[256];
};

BPF_HASH(path_addresses, u64, u64);
BPF_RINGBUF_OUTPUT(opened, 256);

TRACEPOINT_PROBE(syscalls, sys_enter_openat)
{
	u64 ids = bpf_get_current_pid_tgid(), address = (u64)args->filename;

	if (PID == -1 || ids >> 32 == PID)
		path_addresses.update(&ids, &address);
	return 0;
}

/* The path is read on the way out: a probe cannot fault a page in, and by now the kernel has. */
TRACEPOINT_PROBE(syscalls, sys_exit_openat)
{
	u64 ids = bpf_get_current_pid_tgid();
	u64 *address = path_addresses.lookup(&ids);

	if (!address)
		return 0;

	struct opening *opening = opened.ringbuf_reserve(sizeof(struct opening));
	if (opening) {
		opening->pid = ids >> 32;
		opening->result = args->ret;
		bpf_get_current_comm(opening->comm, sizeof(opening->comm));
		bpf_probe_read_user_str(opening->path, sizeof(opening->path), (void *)*address);
		opened.ringbuf_submit(opening, 0);
	}
	path_addresses.delete(&ids);
	return 0;
}
