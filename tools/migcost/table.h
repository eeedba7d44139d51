#pragma once

#include "report/report.h"

#include "costs.h"

/* One report, as text or as JSON. It reorders the pairs. */
void table_print(struct report *report, struct costs *costs, uint64_t time_ns);
