/* What a capture says in a few lines. */
#pragma once

#include "report/folded.h"

constexpr int FINDING_LIMIT = 5;

struct finding {
	char *name;
	double count, baseline;
};

/* Largest first. */
typedef ARRAY_OF(struct finding) findings;

/* The innermost frames that grew most against the baseline. */
findings findings_of_functions(const struct folded *folded);
/* The outermost frames, which are the tasks' names, by their counts. */
findings findings_of_tasks(const struct folded *folded);
void findings_release(findings *list);
