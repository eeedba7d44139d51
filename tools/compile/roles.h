#pragma once

#include "unit.h"

/*
 * A map is an output if nothing that the program reads from it, neither a value nor the presence of
 * a key, can affect anything but the same entry. Whatever is not proved to be one is state.
 */
enum map_role roles_prove(const struct unit *unit, size_t map_index);
