/* Messages on stderr. Control bytes in them are shown as text. */
#pragma once

#include "base/error.h"

void log_enable_verbose(void);
bool log_is_verbose(void);

PRINTF_LIKE(1) void log_message(const char *format, ...);

#define log_verbose(...) (log_is_verbose() ? log_message(__VA_ARGS__) : (void)0)

/* Shows what is under way, on a terminal only. NULL, or the next message, wipes it. */
void log_progress(const char *activity);
