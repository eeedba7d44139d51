#pragma once

/* Each fails, naming the obstacle, if this process may not load tracing programs. */
[[nodiscard]] bool privilege_check_capabilities(void);
[[nodiscard]] bool privilege_check_lockdown(void);

/* Each CPU needs a few descriptors, and before Linux 5.11 maps count as locked memory. */
void privilege_raise_limits(void);

/*
 * For a reader of events, which on a busy machine would otherwise lose most of them. Its children
 * do not inherit it, and a priority that the user has chosen stays.
 */
void privilege_raise_priority(void);
