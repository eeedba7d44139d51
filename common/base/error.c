#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static thread_local char *message;

[[gnu::format(printf, 1, 0)]] static void record(const char *format, va_list arguments)
{
	int saved_errno = errno;
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		text = nullptr;
	free(message);
	message = text;
	errno = saved_errno;
}

void error_set(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(format, arguments);
	va_end(arguments);
}

void error_set_errno(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(format, arguments);
	va_end(arguments);
	error_set("%s: %s%s", error_message(), strerror(errno),
		  errno == EMFILE ? "; raise the limit with `ulimit -n`" : "");
}

bool error_is_descriptor_limit(void)
{
	return errno == EMFILE || errno == ENFILE;
}

const char *error_message(void)
{
	return message ? message : "out of memory";
}
