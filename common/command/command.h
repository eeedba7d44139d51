/* A tracing command is one of these, and a main() that calls command_main(). */
#pragma once

#include "command/loop.h"
#include "command/usage.h"
#include "compile/compile.h"
#include "probe/aggregation.h"
#include "probe/losses.h"
#include "probe/selection.h"
#include "report/report.h"

/* What the runner and a command share. */
struct run {
	/* From the shared options. configure() may change these. */
	const char *output_path; /* NULL: stdout */
	uint64_t duration_ns;    /* 0: no limit */
	struct selection selection;
	bool has_child_command, has_edited_program;

	/* For configure() to set. */
	struct parameters parameters;
	uint64_t interval_ns;  /* between reports; 0: one, at the end */
	uint64_t report_limit; /* 0: none */
	/* The text is for a program to read, so a note on losses goes to stderr. */
	bool bare_text;
	/* Nothing will be loaded, so the headers may be another kernel's. */
	bool allows_foreign_headers;

	/* From start() on. */
	struct compile_request compiling; /* the options that any compile takes */
	bool cached;
	struct probe *probe;
	struct loop *loop;
	struct report report; /* its `as_json` is set with the options */
	/* Those that the command finds itself. The program's own are added for it. */
	struct losses losses;
};

/* Callbacks are in the order of a run. Those marked optional may be NULL. */
struct command {
	struct usage usage;
	/* If NULL, start() compiles a text of the user's, and no task filter applies. */
	const char *program;

	/* Checks the options against each other and sets the parameters. A failure is bad usage. */
	bool (*configure)(struct run *run);
	/* Optional. Checks the machine, before any compile. */
	bool (*prepare)(struct run *run);
	/* Opens the maps and attaches. */
	bool (*start)(struct run *run);
	/* Prints the first line, or adds fields to the JSON `start` record. */
	void (*announce)(struct run *run);
	/* Optional. After the targets have exited: whether their last events are in. */
	bool (*has_settled)(struct run *run);
	bool (*report)(struct run *run, bool final);
	/* Optional; with it comes --prometheus. Totals since the start, after each report. */
	void (*write_metrics)(FILE *stream);
	/* Called however far the run got. */
	void (*release)(void);
};

int command_main(const struct command *command, int argc, char **argv);

/* Sets the start to now. The runner does so after start(), unless start() has. */
void run_mark_start(struct run *run);
/* As aggregation_start(), with the entries consumed by the run's loop. */
[[nodiscard]] bool run_start_aggregation(struct run *run, struct aggregation *aggregation);
