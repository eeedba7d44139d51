#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static bool verbose;
static bool progress_shown;

void log_enable_verbose(void)
{
	verbose = true;
}

bool log_is_verbose(void)
{
	return verbose;
}

void log_progress(const char *activity)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = activity && isatty(STDERR_FILENO);
	if (progress_shown)
		fprintf(stderr, "%s: %s...", program_invocation_short_name, activity);
}

void log_message(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_string_from(format, arguments);
	va_end(arguments);

	text_make_printable(text, "\n\t");
	log_progress(nullptr);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}
