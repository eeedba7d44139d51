/*
 * Each site of a USDT probe has its arguments in other places. So a function is loaded once for
 * each layout, with parameters that programs/usdt.c reads: for each argument a location and an
 * offset.
 */
#pragma once

#include "probe/probe.h"

/* The macros that programs/usdt.c needs. Its parameters will follow `parameters`. */
[[nodiscard]] char *usdt_format_definitions(const struct parameters *parameters);
/* Call it after the compile, so that these never become compile-time constants. */
[[nodiscard]] bool usdt_add_parameters(struct parameters *parameters);
/* A bit for each argument that the function reads; bit 0 is the first. */
unsigned usdt_get_read_arguments(const struct probe *probe, const char *function);
