/* A user's probe text, and what can be learnt from it without a compiler. */
#pragma once

#include "attach/attachment.h"
#include "base/strings.h"
#include "compile/parameters.h"

/* All zeroes is empty. */
struct script {
	const char *name;
	char *text;              /* with its own headers joined in */
	strings files;           /* all that it came from */
	attachments attachments; /* from its "// attach:" lines */
};

/* From a file, or from `text` if that is not NULL. `files` is filled in even if it fails. */
[[nodiscard]] bool script_read(struct script *script, const char *name, const char *text,
			       const strings *directories);
void script_release(struct script *script);

/* If the text uses PID and nothing else gives it a value, it is ANY. */
void script_set_default_pid(const struct script *script, const strings *defines,
			    struct parameters *parameters);
