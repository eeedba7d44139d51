/* fentry:[MODULE:]NAME and fexit:[MODULE:]NAME, which BCC calls kfunc and kretfunc. */
#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "attach/provider.h"
#include "base/file.h"
#include "base/log.h"
#include "compile/headers.h"

constexpr size_t MODULE_NAME_SIZE = 64;

/* Returns the function's type ID in the BTF object `descriptor`, or 0. */
static uint32_t find_in_module(struct btf *kernel_btf, int descriptor,
			       const struct attachment *attachment)
{
	char module[MODULE_NAME_SIZE] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)module, .name_len = sizeof(module) };

	if (bpf_obj_get_info_by_fd(descriptor, &info, &(uint32_t){ sizeof(info) }) != 0 ||
	    !info.kernel_btf || strcmp(module, "vmlinux") == 0 ||
	    (attachment->scope && strcmp(module, attachment->scope) != 0))
		return 0;

	/* The module's own types, which follow the kernel's. */
	struct btf *btf = btf__load_from_kernel_by_id_split(info.id, kernel_btf);
	uint32_t id = btf ? btf__type_cnt(btf) - 1 : 0, first_id = btf__type_cnt(kernel_btf);
	for (; id >= first_id; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_func(type) &&
		    strcmp(btf__name_by_offset(btf, type->name_off), attachment->name) == 0)
			break;
	}
	btf__free(btf);
	return id >= first_id ? id : 0;
}

[[nodiscard]] static int load_for_module(struct attach_context *context, struct btf *kernel_btf,
					 const struct attachment *attachment,
					 struct program_kind kind)
{
	for (uint32_t object_id = 0; bpf_btf_get_next_id(object_id, &object_id) == 0;) {
		AUTO_CLOSE int descriptor = bpf_btf_get_fd_by_id(object_id);

		kind.attach_btf_id = find_in_module(kernel_btf, descriptor, attachment);
		if (kind.attach_btf_id) {
			kind.attach_btf_descriptor = (uint32_t)descriptor;
			kind.variant = object_id;
			return provider_load(context, attachment->function, kind);
		}
	}
	error_set("the BTF of %s has no function %s; %s",
		  attachment->scope ?: "the kernel and its modules", attachment->name,
		  errno == EPERM ? "reading a module's BTF needs CAP_SYS_ADMIN"
				 : "a kprobe may reach it");
	return -1;
}

[[nodiscard]] static int load_function(struct attach_context *context,
				       const struct attachment *attachment)
{
	struct program_kind kind = { BPF_PROG_TYPE_TRACING,
				     attachment->on_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY };

	libbpf_set_print(nullptr);

	struct btf *btf = btf__parse_raw(KERNEL_BTF_PATH);
	if (!btf) {
		if (file_exists(KERNEL_BTF_PATH))
			error_set_errno("cannot read " KERNEL_BTF_PATH);
		else
			error_set("%s needs BTF, which this kernel lacks; use a kprobe",
				  attachment->function);
		return -1;
	}

	int id = strcmp(attachment->scope ?: "vmlinux", "vmlinux") == 0
			 ? btf__find_by_name_kind(btf, attachment->name, BTF_KIND_FUNC)
			 : 0;
	kind.attach_btf_id = (uint32_t)MAX(id, 0);

	int program = id > 0 ? provider_load(context, attachment->function, kind)
			     : load_for_module(context, btf, attachment, kind);
	btf__free(btf);
	return program;
}

[[nodiscard]] static bool verify_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	return load_function(context, attachment) >= 0;
}

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	int program = load_function(context, attachment);

	if (program < 0)
		return false;
	if (!probe_keep_attachment(context->probe, bpf_raw_tracepoint_open(nullptr, program)))
		return fail_errno("cannot attach %s (kfunc probes need CONFIG_FUNCTION_TRACER)",
				  attachment->function);
	log_verbose("attach: %s to %s", attachment->function, attachment->spec);
	context->probe_count++;
	return true;
}

const struct provider fentry_provider = {
	.forms = { { "fentry" },
		   { "fexit", .on_return = true },
		   { "kfunc", "kfunc__" },
		   { "kretfunc", "kretfunc__", .on_return = true } },
	.operand_syntax = "[MODULE:]NAME",
	.program_type = BPF_PROG_TYPE_TRACING,
	.can_be_inlined = true,
	.parse = provider_parse_module_name,
	.verify = verify_function,
	.attach = attach_function,
};
