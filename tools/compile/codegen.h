#pragma once

#include "unit.h"

/* Optimizes the IR and returns it as a relocatable ELF object, or NULL. */
[[nodiscard]] llvm_buffer *codegen_emit_object(struct unit *unit);
