/* Prints the bytes of a key, a value or an event. */
#pragma once

#include "command/command.h"
#include "system/stack_names.h"

#include "shape.h"

struct value_printer {
	struct run *run;
	struct stack_names names;
	/* The maps of stack traces, or -1. They are one and the same in most texts. */
	int kernel_stacks, user_stacks;
	size_t stack_size;
	bool has_build_ids; /* the frames are struct bpf_stack_build_id */
	/* Set to tell apart the addresses that lie in one function. */
	bool shows_offsets;
	/* Whose user addresses they are, unless the struct has a `tgid` or a `pid`. */
	pid_t pid;
	/* In text, stacks come on lines of their own after the rest. */
	strings frames;
};

void value_print_json(struct value_printer *printer, const char *key, const struct shape *shape,
		      const void *data);
void value_print_text(struct value_printer *printer, const struct shape *shape, const void *data);
/* The name to print in place of the number, or NULL. The caller frees it. */
char *value_get_name(struct value_printer *printer, const struct shape *shape, uint64_t number,
		     pid_t pid);
/* The process whose user addresses the struct holds. */
pid_t value_get_owner(const struct shape *shape, const void *data, pid_t otherwise);
/* Ends a line of text, and prints the stacks that it had. */
void value_end_line(struct value_printer *printer);
/* The names in a stack trace, innermost first. */
strings value_name_frames(struct value_printer *printer, const void *frames, bool is_user,
			  pid_t pid);
