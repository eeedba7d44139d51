/* One version of the text, from its compile to its last report. */
#pragma once

#include "command/command.h"

#include "handoff.h"
#include "script.h"
#include "tables.h"

struct session_plan {
	const strings *defines;
	strings warning_options;        /* as -W takes them */
	const attachments *attachments; /* from the command line */
	struct clearing clearing;
	bool checks_only;
	pid_t pid;               /* as the caller numbers it, or 0 */
	struct handoff *handoff; /* NULL unless sessions replace each other */
};

struct session;

/* Takes the script over. On return its probes are live, or with `checks_only` verified. */
[[nodiscard]] struct session *session_start(struct run *run, struct script *script,
					    const struct session_plan *plan);
void session_free(struct session *session);

size_t session_function_count(const struct session *session);
/* What those functions are attached to: kernel and user functions, tracepoints, sites and events.
 */
size_t session_get_probe_count(const struct session *session);

/* Prints the events that have come. Call it often. */
void session_read(struct session *session);
/* The last report also stops the probes, and tells of those that never fired. */
[[nodiscard]] bool session_report(struct session *session, bool last);
[[nodiscard]] bool session_add_losses(struct session *session, struct losses *losses);
