/* Fills in the formats of bpf_trace_printk(), instead of the kernel. */
#pragma once

#include "compile/print_format.h"
#include "system/stack_names.h"

/* What hotprobe_late_print() in programs/run.c writes. */
struct print_record {
	uint64_t format_index;
	uint64_t arguments[PRINT_ARGUMENTS];
	/* For each argument that is not a number: PRINT_STRING_SIZE bytes, or 16 for an address. */
	char copies[];
};

/* The format must have passed print_format_check(). The newline at its end is left out. */
char *print_record_format(const struct print_record *record, const char *format,
			  struct stack_names *names);
