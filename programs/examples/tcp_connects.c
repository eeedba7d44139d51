/*
 * Each TCP connection over IPv4 that a process starts.
 *
 *   hotprobe run tcp_connects.c
 */
#include <net/sock.h>

/* The name attaches it. The arguments after `ctx` are those of the kernel's function. */
int kprobe__tcp_connect(struct pt_regs *ctx, struct sock *socket)
{
	u32 pid = bpf_get_current_pid_tgid() >> 32;
	u32 address = bpf_ntohl(socket->__sk_common.skc_daddr);
	u16 port = socket->__sk_common.skc_dport;
	char comm[16];

	if (socket->__sk_common.skc_family != AF_INET || (PID != -1 && pid != PID))
		return 0;
	bpf_get_current_comm(comm, sizeof(comm));
	bpf_trace_printk("%-16s %u.%u.%u.%u:%u\n", comm, address >> 24, address >> 16 & 255,
			 address >> 8 & 255, address & 255, bpf_ntohs(port));
	return 0;
}
