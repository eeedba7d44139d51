#include "probe/refusal.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include <bpf/btf.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "compile/headers.h"
#include "compile/source.h"
#include "include/shared.h"

#define LOOP_FIX "bound the loop by a constant, as in `for (i = 0; i < 64 && i < n; i++)`"
#define POINTER_FIX                                                                            \
	"libbcc does not rewrite this `->` or `*`, as on a pointer from a map or in a macro: " \
	"read "                                                                                \
	"each step by its address, as in bpf_probe_read_kernel(&value, sizeof(value), "        \
	"&pointer->member)"

static const struct {
	const char *symptom, *fix;
} fixes[] = {
	{ "_or_null", "a lookup or a reservation can fail: check it for NULL before this line" },
	{ "combined stack size",
	  "the stack holds 512 bytes: keep large values in a BPF_PERCPU_ARRAY" },
	{ "infinite loop", LOOP_FIX },
	{ "never exits", LOOP_FIX },
	{ "recursive", "a BPF function cannot call itself: use a bounded loop" },
	{ "back-edge", LOOP_FIX },
	{ "too large", LOOP_FIX },
	{ "too complex", LOOP_FIX },
	{ "invalid mem access 'scalar'", POINTER_FIX },
	{ "invalid mem access 'inv'", POINTER_FIX },
	{ "invalid indirect read from stack",
	  "clear the whole struct first, with __builtin_memset()" },
	{ "unbounded memory access", "compare the index or the size with a constant limit first" },
	{ "min value is negative",
	  "make the index or the size unsigned, and compare it with a limit" },
	{ "invalid access to map value", "compare the index with the array's size first" },
	{ "write into map forbidden", "a string literal or a const variable cannot be written" },
	{ "tail_calls are not allowed in", "on this kernel, remove `noinline` from what it calls" },
	{ "Unreleased reference", "submit or discard the reservation on every path" },
};

struct verdict {
	long instruction; /* or -1 */
	char *reason;
};

/* Instructions and register states start with a number; the reason follows the last of them. */
static struct verdict read_verdict(const char *log)
{
	struct verdict verdict = { .instruction = -1 };
	const char *reason = nullptr;

	for (const char *line = log; *line; line = strchrnul(line, '\n'), line += *line == '\n') {
		char *after;
		long number = isdigit((unsigned char)*line) ? strtol(line, &after, 10) : -1;

		if (number >= 0 && *after == ':') {
			verdict.instruction = number;
			reason = nullptr;
		} else if (!reason && isalpha((unsigned char)*line) &&
			   !text_starts_with(line, "processed ") &&
			   !text_starts_with(line, "from ") && !text_starts_with(line, "func#") &&
			   !text_starts_with(line, "last_idx") &&
			   !text_starts_with(line, "regs=") && !text_starts_with(line, "parent ") &&
			   !text_starts_with(line, "mark_precise")) {
			reason = line;
		}
	}
	if (reason)
		verdict.reason = must(strndup(reason, strcspn(reason, "\n")));
	return verdict;
}

struct location {
	char *prefix; /* "FILE:LINE:COLUMN: ", or "" */
	char *quote;  /* that line's text on a line of its own, or "" */
};

static char *quote_line(const char *file, unsigned number)
{
	AUTO_CLOSE int descriptor = file_open_regular(file);
	AUTO_FREE char *text =
		descriptor < 0 ? nullptr
			       : file_read_descriptor(descriptor, SOURCE_SIZE_LIMIT, nullptr);
	char *rest = text;
	const char *line = nullptr;

	for (; number > 0; number--)
		line = strsep(&rest, "\n");
	if (!line)
		return must(strdup(""));
	line += strspn(line, " \t");
	return format_string("\n    %.*s", (int)strcspn(line, "\r"), line);
}

static struct location locate(const struct image *image, const struct image_function *function,
			      long instruction)
{
	struct btf *btf = btf__new(image->btf, (uint32_t)image->btf_size);
	const char *file = nullptr;
	unsigned number = 0, column = 0;

	for (size_t i = 0; btf && i < function->line_count; i++) {
		const struct image_line *line = &function->lines[i];
		const char *name = btf__str_by_offset(btf, line->file);

		if ((file && line->instruction > instruction) || !name)
			continue;
		file = name;
		number = line->number;
		column = line->column;
	}

	struct location location = { file ? format_string("%s:%u:%u: ", file, number, column)
					  : must(strdup("")),
				     quote_line(file ?: "", number) };
	btf__free(btf);
	return location;
}

static const char *fix_for(const char *reason)
{
	for (size_t i = 0; i < countof(fixes); i++) {
		if (strstr(reason, fixes[i].symptom))
			return fixes[i].fix;
	}
	return log_is_verbose() ? nullptr : "--verbose shows the verifier's whole log";
}

void refusal_explain(const struct image *image, const struct image_function *function, int cause,
		     const char *log)
{
	if (!*log) {
		error_set("cannot load %s: %s", function->name, strerror(cause));
		return;
	}
	if (cause == EMFILE || cause == ENFILE) {
		errno = cause;
		error_set_errno("cannot load %s", function->name);
		return;
	}
	log_verbose("the verifier's log:\n%s", log);

	struct verdict verdict = read_verdict(log);
	AUTO_FREE char *marker = format_string("#%d", MISSING_TYPES_HELPER);
	struct location location = locate(image, function, verdict.instruction);
	/*
	 * A kernel before 6.4 keeps the start of a log that is too long, and so loses the reason.
	 */
	const char *reason = verdict.reason   ? verdict.reason
			     : cause == E2BIG ? "the program is too large"
					      : strerror(cause);
	const char *fix = fix_for(reason);

	if (strstr(reason, marker)) {
		AUTO_FREE char *remedy = headers_remedy();

		error_set(
			"this run must read the kernel's structs, but the machine has no matching "
			"headers, no " KHEADERS_PATH " and no " KERNEL_BTF_PATH "; %s",
			remedy);
	} else {
		error_set("%sthe kernel refused %s: %s%s%s%s", location.prefix, function->name,
			  reason, location.quote, fix ? "\n  " : "", fix ? fix : "");
	}
	free(location.prefix);
	free(location.quote);
	free(verdict.reason);
}
