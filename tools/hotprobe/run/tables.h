/* The text's maps, as they are printed at each report. */
#pragma once

#include "value.h"
#include "wrapper.h"

struct tables;

struct clearing {
	bool is_on;
	strings kept; /* the maps that it leaves */
};

/* It also tells the printer where the stack traces are. Call before any function is loaded. */
[[nodiscard]] struct tables *tables_open(struct probe *probe, const struct btf *btf,
					 struct value_printer *printer, struct wrapper *wrapper,
					 const struct clearing *clearing);
void tables_free(struct tables *tables);

[[nodiscard]] bool tables_print(struct tables *tables);
/* Whether any has user addresses, whose processes are best read while they are alive. */
bool tables_have_user_addresses(const struct tables *tables);
