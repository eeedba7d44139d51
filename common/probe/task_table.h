/* The command's side of programs/include/task_table.h. */
#pragma once

#include "probe/probe.h"

/* Sizes the hash map, and has an entry freed with its task. Call before any function is loaded. */
[[nodiscard]] bool task_table_start(struct probe *probe, size_t entry_size);

typedef void task_entry_visitor(const void *entry, void *context);

/* For a program that has USE_TASK_SLOTS. */
[[nodiscard]] bool task_table_walk(struct probe *probe, size_t entry_size,
				   task_entry_visitor *visit, void *context);
