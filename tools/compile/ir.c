#include "ir.h"

#include <linux/bpf.h>
#include <string.h>

#include "base/text.h"

bool ir_values_contain(const ir_values *values, const llvm_value *value)
{
	FOR_EACH (item, *values) {
		if (*item == value)
			return true;
	}
	return false;
}

bool ir_values_add(ir_values *values, llvm_value *value)
{
	return !ir_values_contain(values, value) && APPEND(*values, value);
}

ir_values ir_get_users(llvm_value *value)
{
	ir_values users = {};

	for (llvm_use *use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		APPEND(users, LLVMGetUser(use));
	return users;
}

ir_values ir_get_calls(llvm_module *module, const char *function_name)
{
	llvm_value *function = LLVMGetNamedFunction(module, function_name);
	AUTO_FREE_ARRAY ir_values users = function ? ir_get_users(function) : (ir_values){};
	ir_values calls = {};

	FOR_EACH (user, users) {
		if (ir_get_opcode(*user) == OPCODE_CALL && LLVMGetCalledValue(*user) == function)
			APPEND(calls, *user);
	}
	return calls;
}

ir_values ir_get_instructions(llvm_module *module)
{
	ir_values instructions = {};

	FOR_EACH_FUNCTION (function, module) {
		for (llvm_block *block = LLVMGetFirstBasicBlock(function); block;
		     block = LLVMGetNextBasicBlock(block)) {
			FOR_EACH_INSTRUCTION (instruction, block)
				APPEND(instructions, instruction);
		}
	}
	return instructions;
}

ir_values ir_get_origins(llvm_value *value)
{
	AUTO_FREE_ARRAY ir_values visited = {};
	ir_values origins = {};

	APPEND(visited, value);
	for (size_t i = 0; i < visited.count; i++) {
		llvm_value *current = visited.items[i];
		enum llvm_opcode opcode = ir_get_opcode(current);

		if (opcode != OPCODE_PHI && opcode != OPCODE_SELECT &&
		    !ir_is_pointer_cast(current)) {
			APPEND(origins, current);
			continue;
		}
		for (int index = opcode == OPCODE_SELECT; index < LLVMGetNumOperands(current);
		     index++)
			ir_values_add(&visited, LLVMGetOperand(current, (unsigned)index));
	}
	return origins;
}

ir_values ir_get_predecessors(llvm_value *instruction)
{
	llvm_value *previous = LLVMGetPreviousInstruction(instruction);
	ir_values predecessors = {};

	if (!previous)
		return ir_get_users(LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)));
	APPEND(predecessors, previous);
	return predecessors;
}

const char *ir_get_name(llvm_value *value)
{
	return LLVMGetValueName2(value, &(size_t){}) ?: "";
}

enum llvm_opcode ir_get_opcode(llvm_value *value)
{
	return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
					  : LLVMGetInstructionOpcode(value);
}

bool ir_is_pointer_cast(llvm_value *value)
{
	enum llvm_opcode opcode = ir_get_opcode(value);

	return opcode == OPCODE_BITCAST || opcode == OPCODE_INTTOPTR || opcode == OPCODE_PTRTOINT;
}

bool ir_get_constant(llvm_value *value, int64_t *constant)
{
	if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
		return false;
	*constant = LLVMConstIntGetSExtValue(value);
	return true;
}

const char *ir_get_callee_name(llvm_value *value)
{
	return ir_get_opcode(value) == OPCODE_CALL && LLVMIsAFunction(LLVMGetCalledValue(value))
		       ? ir_get_name(LLVMGetCalledValue(value))
		       : "";
}

int64_t ir_get_helper(llvm_value *value)
{
	int64_t number;

	if (ir_get_opcode(value) != OPCODE_CALL)
		return 0;
	return ir_get_constant(ir_get_object(LLVMGetCalledValue(value)), &number) ? number : 0;
}

llvm_value *ir_get_function(llvm_value *instruction)
{
	return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

[[nodiscard]] static bool add_gep_offset(llvm_layout *layout, llvm_value *gep, int64_t *offset)
{
	llvm_type *type = LLVMGetGEPSourceElementType(gep);
	uint64_t sum = (uint64_t)*offset;

	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		int64_t index;

		if (!ir_get_constant(LLVMGetOperand(gep, (unsigned)i), &index))
			return false;
		if (i > 1 && LLVMGetTypeKind(type) == LLVM_STRUCT_TYPE_KIND) {
			sum += LLVMOffsetOfElement(layout, type, (unsigned)index);
			type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
			continue;
		}
		if (i > 1)
			type = LLVMGetElementType(type);
		sum += (uint64_t)index * LLVMABISizeOfType(layout, type);
	}
	*offset = (int64_t)sum;
	return true;
}

struct ir_address ir_split_address(llvm_module *module, llvm_value *pointer)
{
	struct ir_address address = { pointer };

	while (ir_is_pointer_cast(address.base) ||
	       (ir_get_opcode(address.base) == OPCODE_GEP &&
		add_gep_offset(LLVMGetModuleDataLayout(module), address.base, &address.offset)))
		address.base = LLVMGetOperand(address.base, 0);
	return address;
}

llvm_value *ir_get_object(llvm_value *pointer)
{
	while (ir_is_pointer_cast(pointer) || ir_get_opcode(pointer) == OPCODE_GEP)
		pointer = LLVMGetOperand(pointer, 0);
	return pointer;
}

bool ir_is_buffer_write(llvm_value *call, llvm_value **size)
{
	if (text_starts_with(ir_get_callee_name(call), "llvm.mem")) {
		*size = LLVMGetOperand(call, 2);
		return true;
	}
	switch (ir_get_helper(call)) {
	case BPF_FUNC_get_current_comm:
	case BPF_FUNC_probe_read:
	case BPF_FUNC_probe_read_str:
	case BPF_FUNC_probe_read_kernel:
	case BPF_FUNC_probe_read_kernel_str:
	case BPF_FUNC_probe_read_user:
	case BPF_FUNC_probe_read_user_str:
		*size = LLVMGetOperand(call, 1);
		return true;
	default:
		return false;
	}
}

void ir_replace(llvm_value *instruction, llvm_value *replacement)
{
	LLVMReplaceAllUsesWith(instruction, replacement);
	LLVMInstructionEraseFromParent(instruction);
}

static const char *get_file_name(llvm_metadata *location)
{
	llvm_metadata *file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));

	return (file ? LLVMDIFileGetFilename(file, &(unsigned){}) : nullptr) ?: "";
}

llvm_metadata *ir_get_user_location(llvm_value *instruction)
{
	llvm_metadata *location = LLVMInstructionGetDebugLoc(instruction);

	while (location &&
	       !positions_have_line(get_file_name(location), LLVMDILocationGetLine(location)))
		location = LLVMDILocationGetInlinedAt(location);
	return location;
}

struct position ir_get_position(llvm_value *value)
{
	if (!LLVMIsAInstruction(value))
		return positions_translate(LLVMGetDebugLocFilename(value, &(unsigned){}) ?: "",
					   LLVMGetDebugLocLine(value), 0);

	llvm_metadata *location = ir_get_user_location(value);
	return location ? positions_translate(get_file_name(location),
					      LLVMDILocationGetLine(location),
					      LLVMDILocationGetColumn(location))
			: (struct position){};
}
