/* The program's global and static variables, printed as if they were one map. */
#pragma once

#include "value.h"

/* Prints nothing if there are none. `is_clearing` says that the report marks what is not cleared.
 */
[[nodiscard]] bool globals_print(struct probe *probe, const struct btf *btf,
				 struct value_printer *printer, bool is_clearing);
