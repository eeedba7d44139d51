/* Records the arguments of subject:value. */
#include <uapi/linux/ptrace.h>

struct label {
	char text[16];
};

BPF_HASH(values, struct label, long);

int on_value(struct pt_regs *ctx)
{
	struct label label = {};
	long value;
	char *text;

	bpf_usdt_readarg(1, ctx, &value);
	bpf_usdt_readarg(2, ctx, &text);
	bpf_probe_read_user_str(label.text, sizeof(label.text), text);
	values.update(&label, &value);
	return 0;
}

int on_prefix(struct pt_regs *ctx)
{
	struct label label = {};

	bpf_usdt_readarg_p(2, ctx, label.text, 2);
	values.increment(label);
	return 0;
}
