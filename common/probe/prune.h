/*
 * Removes the code that the bound parameters rule out or leave without a use. The verifier would
 * drop it too, but its time grows with all that it is given, and that time is most of a cached
 * start.
 */
#pragma once

#include <linux/bpf.h>
#include <stddef.h>

/* Returns the new count. Code that it does not wholly understand is left as it is. */
size_t prune(struct bpf_insn *code, size_t count);
