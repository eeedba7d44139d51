#pragma once

#include "object.h"
#include "unit.h"

/* Applies the program's uses of HOTPROBE_SCALE, HOTPROBE_ROLE and HOTPROBE_ENTRY to the image. */
[[nodiscard]] bool declarations_apply(struct unit *unit, const struct object *object);
