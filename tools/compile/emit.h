#pragma once

struct llvm_module;

/* Turns libbcc's module and its IR into an image, and writes that to the descriptor. */
[[nodiscard]] bool emit_image(void *module, struct llvm_module *ir, int descriptor);
