#pragma once

#include "unit.h"

/*
 * Gives a histogram a logarithmic scale if one integer of its key is, in every access, the result
 * of bpf_log2() or bpf_log2l(). Otherwise it stays linear.
 */
void scales_prove(struct unit *unit, size_t map_index);
