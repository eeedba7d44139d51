/*
 * programs/run.c talks to the helper through calls of functions that do not exist. A query stands
 * for a constant that the helper supplies. A marker tells the helper about its first argument, and
 * stands for that.
 */
#pragma once

#include "unit.h"

/* Runs the analyses, stores their results in the image, and removes every query and marker. */
[[nodiscard]] bool markers_resolve(struct unit *unit);
