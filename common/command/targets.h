/* Stops the loop once every process and thread that was named has exited. */
#pragma once

#include "command/loop.h"
#include "probe/selection.h"

struct targets;

[[nodiscard]] struct targets *targets_watch(const struct selection *selection, struct loop *loop);
void targets_free(struct targets *targets);
bool targets_have_exited(const struct targets *targets);
