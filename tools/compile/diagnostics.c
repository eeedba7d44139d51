#include "diagnostics.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

constexpr size_t CAPTURE_LIMIT = 256 << 20;

static int saved_stderr = -1;

static char *format_diagnostic(struct position position, const char *severity, const char *message)
{
	if (!position.file)
		return format_string("%s%s", severity, message);
	if (!position.text)
		return format_string("%s:%u:%u: %s%s", position.file, position.line,
				     position.column, severity, message);

	AUTO_FREE char *indent = must(strndup(position.text, position.column - 1));
	for (char *at = indent; *at; at++)
		*at = *at == '\t' ? '\t' : ' ';
	return format_string("%s:%u:%u: %s%s\n%.*s\n%s^", position.file, position.line,
			     position.column, severity, message, position.text_length,
			     position.text, indent);
}

void error_set_at(struct position position, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *message = format_string_from(format, arguments);
	va_end(arguments);

	AUTO_FREE char *diagnostic = format_diagnostic(position, "error: ", message);
	error_set("%s", diagnostic);
}

const char *diagnostics_parse_position(char *line, struct position *position)
{
	for (char *colon = line; (colon = strchr(colon, ':')); colon++) {
		char *end = colon;
		unsigned long number =
			isdigit((unsigned char)end[1]) ? strtoul(end + 1, &end, 10) : 0;

		if (end == colon || *end != ':' || !isdigit((unsigned char)end[1]))
			continue;

		unsigned long column = strtoul(end + 1, &end, 10);
		if (!text_starts_with(end, ": "))
			continue;
		*colon = '\0';
		*position = positions_translate(line, (unsigned)number, (unsigned)column);
		return end + 2;
	}
	return nullptr;
}

void diagnostics_capture(void)
{
	AUTO_CLOSE int capture = file_in_memory("", 0);

	if (capture >= 0 && (saved_stderr = dup(STDERR_FILENO)) >= 0)
		dup2(capture, STDERR_FILENO);
}

/* Skips Clang's quotation of a line, and the line with the caret, if they come next. */
static void skip_quotation(char **rest)
{
	char *carets = *rest ? strchr(*rest, '\n') : nullptr;

	if (carets && carets[1 + strspn(carets + 1, " ~|")] == '^') {
		strsep(rest, "\n");
		strsep(rest, "\n");
	}
}

void diagnostics_print_captured(void)
{
	if (saved_stderr < 0)
		return;
	lseek(STDERR_FILENO, 0, SEEK_SET);

	AUTO_FREE char *captured = file_read_descriptor(STDERR_FILENO, CAPTURE_LIMIT, nullptr);
	AUTO_FREE char *previous = nullptr;
	dup2(saved_stderr, STDERR_FILENO);
	close(saved_stderr);
	saved_stderr = -1;

	for (char *rest = captured; rest && *rest;) {
		char *line = strsep(&rest, "\n");
		struct position position;
		const char *message = diagnostics_parse_position(line, &position);

		if (!message) {
			fprintf(stderr, "%s\n", line);
			continue;
		}

		bool is_internal =
			text_starts_with(line, "/virtual/") && text_starts_with(message, "note: ");
		char *diagnostic = format_diagnostic(position, "", message);
		if (position.text || is_internal)
			skip_quotation(&rest);
		/* libbcc repeats some operands, and with them their errors. */
		if (!is_internal && (!previous || strcmp(previous, diagnostic) != 0))
			fprintf(stderr, "%s\n", diagnostic);
		free(previous);
		previous = diagnostic;
	}
}
