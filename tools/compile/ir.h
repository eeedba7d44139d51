/* Queries on LLVM's IR that the analyses share. */
#pragma once

#include "base/memory.h"

#include "llvm.h"
#include "positions.h"

typedef ARRAY_OF(llvm_value *) ir_values;

#define FOR_EACH_FUNCTION(function, module)                                 \
	for (llvm_value *function = LLVMGetFirstFunction(module); function; \
	     function = LLVMGetNextFunction(function))
#define FOR_EACH_INSTRUCTION(instruction, block)                                    \
	for (llvm_value *instruction = LLVMGetFirstInstruction(block); instruction; \
	     instruction = LLVMGetNextInstruction(instruction))

bool ir_values_contain(const ir_values *values, const llvm_value *value);
/* Returns false if the value was there already. */
bool ir_values_add(ir_values *values, llvm_value *value);

/* The caller frees the items of each list. */
ir_values ir_get_users(llvm_value *value);
ir_values ir_get_calls(llvm_module *module, const char *function_name);
ir_values ir_get_instructions(llvm_module *module);
/* The values that `value` can be a copy of, through casts, phis and selects. */
ir_values ir_get_origins(llvm_value *value);
/* The instructions that can run just before `instruction`. */
ir_values ir_get_predecessors(llvm_value *instruction);

const char *ir_get_name(llvm_value *value);
/* Of an instruction or a constant expression; otherwise OPCODE_NONE. */
enum llvm_opcode ir_get_opcode(llvm_value *value);
bool ir_is_pointer_cast(llvm_value *value);
[[nodiscard]] bool ir_get_constant(llvm_value *value, int64_t *constant);
/* "" unless the value is a direct call. */
const char *ir_get_callee_name(llvm_value *value);
/* The BPF_FUNC_ number, or 0 unless the value is a call of a BPF helper. */
int64_t ir_get_helper(llvm_value *value);
llvm_value *ir_get_function(llvm_value *instruction);

struct ir_address {
	llvm_value *base;
	int64_t offset;
};

/* Removes casts and constant offsets from a pointer. */
struct ir_address ir_split_address(llvm_module *module, llvm_value *pointer);
/* Removes casts and all offsets. */
llvm_value *ir_get_object(llvm_value *pointer);
/* Whether the call writes to its first argument, for as many bytes as `*size`, and nowhere else. */
[[nodiscard]] bool ir_is_buffer_write(llvm_value *call, llvm_value **size);

/* Replaces an instruction, and deletes it. */
void ir_replace(llvm_value *instruction, llvm_value *replacement);

/* The innermost of its inlined locations that is not in a built-in header, or NULL. */
llvm_metadata *ir_get_user_location(llvm_value *instruction);
/* Of an instruction, a function or a global variable, in the user's own source. */
struct position ir_get_position(llvm_value *value);
