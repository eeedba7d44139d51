/* Chrome's trace JSON, written as the events come: a track for each thread and for each CPU. */
#pragma once

#include "sched/timeline.h"

struct trace_file;

[[nodiscard]] struct trace_file *trace_file_open(const char *path);
void trace_file_begin(struct trace_file *trace, uint64_t start_ns);
void trace_file_add_event(struct trace_file *trace, const struct thread_event *event);
void trace_file_add_phase(struct trace_file *trace, const struct thread *thread, uint64_t end_ns);
/* Fails if a write has. */
[[nodiscard]] bool trace_file_flush(struct trace_file *trace);
/* Completes the file, and frees. Accepts NULL. */
[[nodiscard]] bool trace_file_close(struct trace_file *trace);
