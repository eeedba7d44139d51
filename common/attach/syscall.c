/* syscall:NAME and sysret:NAME, which are kprobes on the system call's wrapper. */
#include "attach/kprobe.h"

#ifdef __x86_64__
#define SYSCALL_PREFIX "__x64_sys_"
#elifdef __aarch64__
#define SYSCALL_PREFIX "__arm64_sys_"
#elifdef __s390x__
#define SYSCALL_PREFIX "__s390x_sys_"
#elifdef __riscv
#define SYSCALL_PREFIX "__riscv_sys_"
#else
#define SYSCALL_PREFIX "sys_"
#endif

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	return kprobe_attach_with_prefix(context, attachment, SYSCALL_PREFIX);
}

const struct provider syscall_provider = {
	.forms = { { "syscall", "kprobe__sys_" },
		   { "sysret", "kretprobe__sys_", .on_return = true } },
	.operand_syntax = "NAME",
	.program_type = BPF_PROG_TYPE_KPROBE,
	.can_miss_returns = true,
	.wraps_syscall = true,
	.parse = provider_parse_name,
	.attach = attach_function,
};
