#include "attach/user_probes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "probe/attach.h"
#include "system/perf_event.h"

/* BPF_TRACE_UPROBE_MULTI and its request are from Linux 6.6, so newer than the system's headers. */
constexpr int ATTACH_TYPE_UPROBE_MULTI = 48;

struct multi_link_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, semaphore_offsets, cookies;
	uint32_t count, is_return, pid, padding;
};

struct file_offsets {
	/* Through the descriptor, which also reaches a file in a container or one that is deleted.
	 */
	const char *path;
	uint64_t *probes, *semaphores;
};

size_t user_probes_measure_path(const char *operands)
{
	struct stat status;

	/* PATH ends at its first colon, unless only a longer one is a file. */
	for (const char *colon = operands; (colon = strchr(colon, ':')); colon++) {
		AUTO_FREE char *path = must(strndup(operands, (size_t)(colon - operands)));

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return strlen(path);
	}
	return strcspn(operands, ":");
}

bool user_probes_parse(const char *operands, struct attachment *attachment)
{
	size_t length = user_probes_measure_path(operands);

	if (!length || !operands[length] || !operands[length + 1])
		return provider_fail_syntax(attachment);
	attachment->scope = must(strndup(operands, length));
	attachment->name = must(strdup(operands + length + 1));
	return true;
}

struct binary *user_probes_open_listed(const char **operands, char **path)
{
	size_t length = user_probes_measure_path(*operands);

	*path = must(strndup(*operands, length));
	*operands += length;
	*operands = **operands && (*operands)[1] ? *operands + 1 : "*";
	return binary_open(*path, 0);
}

[[nodiscard]] static int create_link(int program, const struct file_offsets *offsets, size_t count)
{
	struct multi_link_request request = {
		.program = (uint32_t)program,
		.attach_type = ATTACH_TYPE_UPROBE_MULTI,
		.path = (uintptr_t)offsets->path,
		.offsets = (uintptr_t)offsets->probes,
		.semaphore_offsets = (uintptr_t)offsets->semaphores,
		.count = (uint32_t)count,
	};

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

/* The kernel removes the probes of one link together, but waits for each perf event in turn. */
struct program_kind user_probes_choose_kind(struct attach_context *context, const char *function)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
	struct program_kind kind = { BPF_PROG_TYPE_KPROBE, ATTACH_TYPE_UPROBE_MULTI };
	int program = provider_load(context, function, kind);

	/* A kernel that has such links gets as far as finding that the path is no regular file. */
	if (program < 0 ||
	    create_link(program, &(struct file_offsets){ "/", &(uint64_t){} }, 1) >= 0 ||
	    errno != EBADF)
		kind.attach_type = 0;
	return kind;
}

[[nodiscard]] static bool attach_at_offsets(struct attach_context *context,
					    const struct user_probes *probes,
					    const struct file_offsets *offsets)
{
	int program = provider_load(context, probes->function, probes->kind);
	size_t count = probes->addresses->count;

	if (program < 0)
		return false;
	if (probes->kind.attach_type)
		return probe_keep_attachment(context->probe,
					     create_link(program, offsets, count)) ||
		       fail_errno("cannot attach %s to %s", probes->function, probes->binary->path);
	for (size_t i = 0; i < count; i++) {
		int event = perf_event_open_probe("uprobe", offsets->path, offsets->probes[i],
						  (uint32_t)offsets->semaphores[i], false);

		if (!probe_keep_attachment(context->probe, event) ||
		    !attach_program_to_event(program, probes->function, event))
			return fail("0x%" PRIx64 " in %s: %s", probes->addresses->items[i],
				    probes->binary->path, error_message());
	}
	return true;
}

bool user_probes_attach(struct attach_context *context, const struct user_probes *probes)
{
	const struct binary *binary = probes->binary;
	size_t count = probes->addresses->count;
	AUTO_FREE char *path = format_string("/proc/self/fd/%d", binary->descriptor);
	AUTO_FREE uint64_t *storage = allocate_zeroed(2 * count + 1, sizeof(*storage));
	struct file_offsets offsets = { path, storage, storage + count };

	for (size_t i = 0; i < count; i++) {
		uint64_t address = probes->addresses->items[i];
		uint64_t semaphore = probes->semaphores ? probes->semaphores->items[i] : 0;

		if (!elf_file_get_offset(binary->file, address, PF_X, &offsets.probes[i]))
			return fail("0x%" PRIx64 " is not in the code of %s", address,
				    binary->path);
		if (semaphore &&
		    (!elf_file_get_offset(binary->file, semaphore, PF_W, &offsets.semaphores[i]) ||
		     offsets.semaphores[i] > UINT32_MAX))
			return fail("the semaphore at 0x%" PRIx64
				    " is not in the initialised data of %s",
				    semaphore, binary->path);
		log_verbose("attach: %s to uprobe:%s:0x%" PRIx64, probes->function, binary->path,
			    address);
	}
	return !count || attach_at_offsets(context, probes, &offsets);
}
