#pragma once

#include "attach/provider.h"

bool kprobes_are_available(void);

/* Only by that very name, so a failure is quick. */
[[nodiscard]] bool attach_kprobe_to_symbol(struct probe *probe, const char *function,
					   const char *symbol);
/* Finds the kernel's function under a suffixed name too, such as NAME.isra.0. */
[[nodiscard]] bool attach_kprobe(struct probe *probe, const char *function,
				 const char *kernel_function, bool on_return);
/* The same for `prefix` and the attachment's name or glob, with suggestions if nothing matches. */
[[nodiscard]] bool kprobe_attach_with_prefix(struct attach_context *context,
					     const struct attachment *attachment,
					     const char *prefix);
