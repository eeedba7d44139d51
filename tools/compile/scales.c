#include "scales.h"

#include <string.h>

#include "base/text.h"

#include "maps.h"

constexpr int DEPTH_LIMIT = 64;
constexpr int64_t SLOT_MASK = 127;

/* What is known of a value. */
struct slot {
	enum {
		SLOT_UNCONSTRAINED, /* no path has been seen, or only the constant 0 */
		SLOT_LOGARITHM,     /* floor(log2(x)) + bias */
		SLOT_UNKNOWN,
	} kind;
	int64_t bias;
};

static const struct slot unknown = { SLOT_UNKNOWN };

struct tracer {
	llvm_module *ir;
	ir_values active; /* the values that are being traced, outermost first */
	unsigned step_budget;
};

static struct slot trace_value(struct tracer *tracer, llvm_value *value);
static struct slot trace_memory(struct tracer *tracer, llvm_value *reader,
				struct ir_address address);

static struct slot join(struct slot left, struct slot right)
{
	if (left.kind == SLOT_UNCONSTRAINED || right.kind == SLOT_UNCONSTRAINED)
		return left.kind == SLOT_UNCONSTRAINED ? right : left;
	return left.kind == right.kind && left.bias == right.bias ? left : unknown;
}

static struct slot trace_operand(struct tracer *tracer, llvm_value *value, unsigned index)
{
	return trace_value(tracer, LLVMGetOperand(value, index));
}

static bool has_constant_operand(llvm_value *value, unsigned index)
{
	return LLVMIsAConstantInt(LLVMGetOperand(value, index)) != nullptr;
}

/* A constant that is selected by comparing the slot itself is a limit of the same scale. */
static struct slot trace_select(struct tracer *tracer, llvm_value *select)
{
	llvm_value *condition = LLVMGetOperand(select, 0);
	bool is_clamp = ir_get_opcode(condition) == OPCODE_ICMP &&
			has_constant_operand(condition, 1) &&
			trace_operand(tracer, condition, 0).kind == SLOT_LOGARITHM;

	if (is_clamp && has_constant_operand(select, 1) != has_constant_operand(select, 2))
		return trace_operand(tracer, select, has_constant_operand(select, 1) ? 2 : 1);
	return join(trace_operand(tracer, select, 1), trace_operand(tracer, select, 2));
}

static struct slot trace_call(struct tracer *tracer, llvm_value *call)
{
	const char *name = ir_get_callee_name(call);
	struct slot slot = {};

	if (text_starts_with(name, "hotprobe_mark_log2"))
		return (struct slot){ SLOT_LOGARITHM, strcmp(name, "hotprobe_mark_log2l") == 0 };
	if (text_starts_with(name, "llvm.umin.") || text_starts_with(name, "llvm.smin."))
		return has_constant_operand(call, 1) ? trace_operand(tracer, call, 0) : unknown;
	if (!*name || LLVMIsDeclaration(LLVMGetCalledValue(call)))
		return unknown;
	for (llvm_block *block = LLVMGetFirstBasicBlock(LLVMGetCalledValue(call)); block;
	     block = LLVMGetNextBasicBlock(block)) {
		llvm_value *terminator = LLVMGetBasicBlockTerminator(block);

		if (ir_get_opcode(terminator) == OPCODE_RET)
			slot = join(slot, trace_operand(tracer, terminator, 0));
	}
	return slot;
}

static struct slot trace_parameter(struct tracer *tracer, llvm_value *parameter)
{
	llvm_value *function = LLVMGetParamParent(parameter);
	AUTO_FREE_ARRAY ir_values users = ir_get_users(function);
	struct slot slot =
		LLVMGetLinkage(function) == LLVM_EXTERNAL_LINKAGE ? unknown : (struct slot){};
	unsigned index = 0;

	while (LLVMGetParam(function, index) != parameter)
		index++;
	FOR_EACH (user, users) {
		bool is_call = ir_get_opcode(*user) == OPCODE_CALL &&
			       LLVMGetCalledValue(*user) == function;

		slot = join(slot, is_call ? trace_operand(tracer, *user, index) : unknown);
	}
	return slot;
}

static struct slot trace_instruction(struct tracer *tracer, llvm_value *value)
{
	struct slot slot = {};
	int64_t constant;

	switch (ir_get_opcode(value)) {
	case OPCODE_TRUNC:
	case OPCODE_ZEXT:
	case OPCODE_SEXT:
	case OPCODE_FREEZE:
		return trace_operand(tracer, value, 0);
	case OPCODE_AND:
		return ir_get_constant(LLVMGetOperand(value, 1), &constant) &&
				       (constant & SLOT_MASK) == SLOT_MASK
			       ? trace_operand(tracer, value, 0)
			       : unknown;
	case OPCODE_ADD:
		slot = trace_operand(tracer, value, 0);
		if (slot.kind != SLOT_LOGARITHM ||
		    !ir_get_constant(LLVMGetOperand(value, 1), &constant))
			return unknown;
		return (struct slot){ SLOT_LOGARITHM, slot.bias + (int32_t)constant };
	case OPCODE_PHI:
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			slot = join(slot, trace_operand(tracer, value, (unsigned)i));
		return slot;
	case OPCODE_SELECT:
		return trace_select(tracer, value);
	case OPCODE_CALL:
		return trace_call(tracer, value);
	case OPCODE_LOAD:
		return trace_memory(tracer, value,
				    ir_split_address(tracer->ir, LLVMGetOperand(value, 0)));
	default:
		return LLVMIsAArgument(value) ? trace_parameter(tracer, value) : unknown;
	}
}

static struct slot trace_value(struct tracer *tracer, llvm_value *value)
{
	if (LLVMIsNull(value) || ir_values_contain(&tracer->active, value))
		return (struct slot){};
	if (tracer->active.count == DEPTH_LIMIT || !tracer->step_budget)
		return unknown;
	tracer->step_budget--;
	APPEND(tracer->active, value);

	struct slot slot = trace_instruction(tracer, value);
	tracer->active.count--;
	return slot;
}

/* Returns false if `write` certainly leaves the byte at `address`. A negative `size` is unknown. */
[[nodiscard]] static bool trace_write(struct tracer *tracer, llvm_value *write, llvm_value *pointer,
				      int64_t size, struct ir_address address, struct slot *slot)
{
	struct ir_address target = ir_split_address(tracer->ir, pointer);
	int64_t offset = address.offset - target.offset;
	const char *callee = ir_get_callee_name(write);

	*slot = unknown;
	if (target.base != address.base)
		return ir_get_object(pointer) == address.base;
	if (offset < 0 || (size >= 0 && offset >= size))
		return false;

	bool is_store = ir_get_opcode(write) == OPCODE_STORE;
	llvm_value *source = LLVMGetOperand(write, is_store ? 0 : 1);
	if (text_starts_with(callee, "llvm.memcpy") ||
	    (is_store && ir_get_opcode(source) == OPCODE_LOAD)) {
		struct ir_address from =
			ir_split_address(tracer->ir, is_store ? LLVMGetOperand(source, 0) : source);

		from.offset += offset;
		*slot = trace_memory(tracer, is_store ? source : write, from);
	} else if ((is_store && (offset == 0 || LLVMIsNull(source))) ||
		   text_starts_with(callee, "llvm.memset")) {
		*slot = trace_value(tracer, source);
	}
	return true;
}

[[nodiscard]] static bool trace_definition(struct tracer *tracer, llvm_value *instruction,
					   struct ir_address address, struct slot *slot)
{
	llvm_value *size_operand;
	int64_t size;

	if (ir_get_opcode(instruction) == OPCODE_STORE) {
		size = (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(tracer->ir),
						    LLVMTypeOf(LLVMGetOperand(instruction, 0)));
		return trace_write(tracer, instruction, LLVMGetOperand(instruction, 1), size,
				   address, slot);
	}
	if (ir_is_buffer_write(instruction, &size_operand))
		return trace_write(tracer, instruction, LLVMGetOperand(instruction, 0),
				   ir_get_constant(size_operand, &size) ? size : -1, address, slot);
	if (ir_get_opcode(instruction) != OPCODE_CALL ||
	    maps_get_operation(instruction) != MAP_OTHER ||
	    text_starts_with(ir_get_callee_name(instruction), "llvm.") ||
	    text_starts_with(ir_get_callee_name(instruction), "hotprobe_"))
		return false;
	*slot = unknown;
	for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++) {
		if (ir_get_object(LLVMGetOperand(instruction, i)) == address.base)
			return true;
	}
	return false;
}

/* Joins the definitions of a local variable that reach `reader`. */
static struct slot trace_memory(struct tracer *tracer, llvm_value *reader,
				struct ir_address address)
{
	AUTO_FREE_ARRAY ir_values pending = {}, visited_terminators = {};
	struct slot slot = {};

	if (ir_get_opcode(address.base) != OPCODE_ALLOCA || tracer->active.count == DEPTH_LIMIT)
		return unknown;
	APPEND(tracer->active, nullptr);
	APPEND(pending, reader);
	while (pending.count && slot.kind != SLOT_UNKNOWN) {
		llvm_value *current = pending.items[--pending.count];
		AUTO_FREE_ARRAY ir_values predecessors = ir_get_predecessors(current);
		bool leaves_block = !LLVMGetPreviousInstruction(current);

		if (tracer->step_budget)
			tracer->step_budget--;
		else
			slot = unknown;
		FOR_EACH (previous, predecessors) {
			struct slot defined;

			if (trace_definition(tracer, *previous, address, &defined))
				slot = join(slot, defined);
			else if (!leaves_block || ir_values_add(&visited_terminators, *previous))
				APPEND(pending, *previous);
		}
	}
	tracer->active.count--;
	return slot;
}

void scales_prove(struct unit *unit, size_t map_index)
{
	struct image_map *map = &unit->image.maps.items[map_index];
	AUTO_FREE_ARRAY ir_values users = maps_get_users(unit, map_index);
	struct tracer tracer = { unit->ir, .step_budget = 1 << 20 };

	for (uint32_t offset = map->key_size; offset-- > 0 && map->scale == SCALE_LINEAR;) {
		struct slot slot = {};

		FOR_EACH (user, users) {
			if (slot.kind == SLOT_UNKNOWN ||
			    text_starts_with(ir_get_callee_name(*user), "hotprobe_query_"))
				continue;
			if (maps_get_operation(*user) == MAP_OTHER) {
				slot = unknown;
				continue;
			}

			struct ir_address key =
				ir_split_address(unit->ir, LLVMGetOperand(*user, 1));
			key.offset += offset;
			slot = join(slot, trace_memory(&tracer, *user, key));
		}
		if (slot.kind == SLOT_LOGARITHM && (slot.bias == 0 || slot.bias == 1)) {
			map->scale = slot.bias ? SCALE_LOG2_FROM_1 : SCALE_LOG2;
			map->slot_offset = offset;
		}
	}
	free(tracer.active.items);
}
