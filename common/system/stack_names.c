#include "system/stack_names.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "system/kernel_symbols.h"
#include "system/user_symbols.h"

static void load_kernel_symbols(struct stack_names *names, uint64_t until_address)
{
	if (!names->kernel_tried) {
		names->kernel = kernel_symbols_begin(KALLSYMS_PATH, &names->kernel_loader);
		if (!names->kernel && !names->warned)
			log_message("kernel functions are shown as addresses: %s", error_message());
		names->warned |= !names->kernel;
		names->kernel_tried = true;
	}
	kernel_symbols_load_until(&names->kernel_loader, until_address);
}

const char *stack_names_kernel_function(struct stack_names *names, uint64_t address,
					uint64_t *offset)
{
	load_kernel_symbols(names, UINT64_MAX);
	return symbol_table_find(names->kernel, address, offset);
}

/* The name is valid until the next lookup. It can be "" for a module's function. */
static const char *find_built_in_function(struct stack_names *names, uint64_t address)
{
	load_kernel_symbols(names, address);
	return symbol_table_find(names->kernel, address, nullptr) ?: "";
}

struct user_symbols *stack_names_user(struct stack_names *names)
{
	if (!names->user)
		names->user = user_symbols_new();
	return names->user;
}

static uint64_t frame_at(const void *frames, size_t index)
{
	uint64_t address;

	memcpy(&address, (const char *)frames + index * sizeof(address), sizeof(address));
	return address;
}

/* A return address belongs to the call before it, which can be the last of its function. */
static uint64_t code_of_frame(const void *frames, size_t index)
{
	return frame_at(frames, index) - (index > 0);
}

void stack_names_add_kernel(struct stack_names *names, const void *frames, size_t count,
			    strings *result)
{
	for (size_t i = 0, first = result->count; i < count; i++) {
		const char *name =
			stack_names_kernel_function(names, code_of_frame(frames, i), nullptr);

		if (name &&
		    (text_starts_with(name, "bpf_trace_run") ||
		     text_starts_with(name, "__bpf_trace_") ||
		     text_starts_with(name, "__traceiter_")) &&
		    names->from_tracepoint) {
			while (result->count > first)
				free(result->items[--result->count]);
		} else if (name) {
			strings_add(result, "%s", name);
		} else {
			strings_add(result, "0x%" PRIx64, frame_at(frames, i));
		}
	}
}

void stack_names_add_user(struct stack_names *names, pid_t pid, const void *frames, size_t count,
			  strings *result)
{
	for (size_t i = 0; i < count; i++) {
		char *name =
			user_symbols_name(stack_names_user(names), pid, code_of_frame(frames, i));

		/*
		 * Code without frame pointers leads the kernel's walk astray, into any number of
		 * these.
		 */
		if (i > 0 && strcmp(name, "[unknown]") == 0) {
			free(name);
			return;
		}
		APPEND(*result, name);
	}
}

/* `prefixes` ends with NULL. A prefix also matches the compiler's clones, such as NAME.isra.0. */
static bool has_any_prefix(const char *name, const char *const *prefixes)
{
	while (*prefixes && !text_starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

enum stack_context stack_names_get_context(struct stack_names *names, const void *frames,
					   size_t count)
{
	/* Not the entry points: those are also under the work done on the way back to user mode. */
	static const char *const interrupt_handlers[] = {
		"__sysvec_",         "__common_interrupt", "gic_handle_irq", "handle_irq_event",
		"hrtimer_interrupt", "irq_exit_rcu",       "__irq_exit_rcu", nullptr,
	};
	static const char *const softirq_loops[] = { "__do_softirq", "handle_softirqs", nullptr };
	bool is_in_backlog = false, is_in_softirq = false;

	for (size_t i = 0; i < count; i++) {
		const char *name = find_built_in_function(names, code_of_frame(frames, i));

		if (has_any_prefix(name, interrupt_handlers))
			return CONTEXT_INTERRUPT;
		/* Not do_softirq_own_stack(), which an interrupt's exit calls too. */
		if (is_in_backlog &&
		    (strcmp(name, "do_softirq") == 0 || text_starts_with(name, "do_softirq.") ||
		     text_starts_with(name, "__local_bh_enable_ip")))
			return CONTEXT_SENDER_SOFTIRQ;
		is_in_backlog |= text_starts_with(name, "process_backlog");
		is_in_softirq |= has_any_prefix(name, softirq_loops);
		/* Such as a timer, or a device's own polling, that happened to be pending. */
		if (is_in_softirq && !is_in_backlog)
			return CONTEXT_INTERRUPT;
	}
	return is_in_softirq || is_in_backlog ? CONTEXT_INTERRUPT : CONTEXT_TASK;
}

bool stack_names_show_interrupt(struct stack_names *names, const void *frames, size_t count)
{
	return stack_names_get_context(names, frames, count) != CONTEXT_TASK;
}

void stack_names_forget_kernel(struct stack_names *names)
{
	kernel_symbols_close(&names->kernel_loader);
	symbol_table_free(names->kernel);
	names->kernel = nullptr;
	names->kernel_tried = false;
}

void stack_names_release(struct stack_names *names)
{
	stack_names_forget_kernel(names);
	user_symbols_free(names->user);
	names->user = nullptr;
}
