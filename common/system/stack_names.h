/* Turns the addresses of a stack into names. Symbols are read when they are first needed. */
#pragma once

#include <sys/types.h>

#include "base/strings.h"

/* Stands for the outer frames of a stack that has reached the frame limit. */
#define TRUNCATED_FRAME "[truncated]"

/* All zeroes is ready for use. */
struct stack_names {
	struct symbol_table *kernel;
	struct kernel_symbols_loader *kernel_loader; /* NULL once `kernel` is complete */
	struct user_symbols *user;
	/* The stacks were taken in a tracepoint, whose own frames are then left out. */
	bool from_tracepoint;
	bool kernel_tried, warned;
};

/* NULL for an address in no function. Says once, on stderr, if the kernel hides its symbols. */
const char *stack_names_kernel_function(struct stack_names *names, uint64_t address,
					uint64_t *offset);

struct user_symbols *stack_names_user(struct stack_names *names);

/*
 * Each appends a name for each frame, innermost first, as the kernel gives them. An address without
 * a name stays an address.
 */
void stack_names_add_kernel(struct stack_names *names, const void *frames, size_t count,
			    strings *result);
void stack_names_add_user(struct stack_names *names, pid_t pid, const void *frames, size_t count,
			  strings *result);

enum stack_context {
	CONTEXT_TASK,
	/* A hard interrupt, or a softirq whose work the current task did not cause. */
	CONTEXT_INTERRUPT,
	/* The softirq that receives what the current task is sending over loopback or veth. */
	CONTEXT_SENDER_SOFTIRQ,
};

/* The context of a kernel stack's innermost frame. Without symbols it is CONTEXT_TASK. */
enum stack_context stack_names_get_context(struct stack_names *names, const void *frames,
					   size_t count);
/* Whether the kernel stack is inside the handler of an interrupt or a softirq. */
bool stack_names_show_interrupt(struct stack_names *names, const void *frames, size_t count);

/* Frees the kernel's symbols, which are then read again, with any modules loaded since. */
void stack_names_forget_kernel(struct stack_names *names);
void stack_names_release(struct stack_names *names);
