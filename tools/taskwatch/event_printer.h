/* Prints a line for each thread event, as text or as JSON. */
#pragma once

#include "report/report.h"
#include "sched/timeline.h"

static_assert(UNKNOWN_DURATION == UNKNOWN);

void print_event_header(FILE *out, bool with_time);
void print_event(struct report *report, const struct thread_event *event, bool with_time);

/* As a member of the open JSON record, or as a line for each frame. */
void print_stack(struct report *report, const struct blocked_stack *stack);
/* "name[TID]". */
void print_task(FILE *out, const struct task_info *task);
