#include "codegen.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

#include "diagnostics.h"
#include "libbcc.h"

/* (value ^ sign) - sign, where `sign` is 0 or -1. */
static llvm_value *build_conditional_negation(llvm_builder *builder, llvm_value *value,
					      llvm_value *sign)
{
	return LLVMBuildBinOp(builder, OPCODE_SUB,
			      LLVMBuildBinOp(builder, OPCODE_XOR, value, sign, ""), sign, "");
}

/* BPF before version 4 divides only unsigned numbers. LLVM expands a power of two itself. */
static void expand_signed_division(llvm_builder *builder, llvm_value *division)
{
	bool is_remainder = ir_get_opcode(division) == OPCODE_SREM;
	llvm_type *type = LLVMTypeOf(division);
	llvm_value *magnitudes[2], *signs[2];
	int64_t divisor;

	if (ir_get_constant(LLVMGetOperand(division, 1), &divisor) && divisor > 0 &&
	    powerof2(divisor))
		return;
	LLVMPositionBuilderBefore(builder, division);
	for (unsigned i = 0; i < 2; i++) {
		llvm_value *operand = LLVMGetOperand(division, i);

		signs[i] = LLVMBuildBinOp(builder, OPCODE_ASHR, operand,
					  LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, false),
					  "");
		magnitudes[i] = build_conditional_negation(builder, operand, signs[i]);
	}

	llvm_value *magnitude = LLVMBuildBinOp(builder, is_remainder ? OPCODE_UREM : OPCODE_UDIV,
					       magnitudes[0], magnitudes[1], "");
	llvm_value *sign = is_remainder
				   ? signs[0]
				   : LLVMBuildBinOp(builder, OPCODE_XOR, signs[0], signs[1], "");
	ir_replace(division, build_conditional_negation(builder, magnitude, sign));
}

[[nodiscard]] static bool check_defined(llvm_value *instruction)
{
	for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
		llvm_value *object = ir_get_object(LLVMGetOperand(instruction, (unsigned)i));
		bool is_function = LLVMIsAFunction(object);

		if ((!is_function && !LLVMIsAGlobalVariable(object)) ||
		    !LLVMIsDeclaration(object) || text_starts_with(ir_get_name(object), "llvm."))
			continue;

		/* LLVM turns a memcmp() that is compared with 0 into bcmp(). */
		const char *name =
			strcmp(ir_get_name(object), "bcmp") == 0 ? "memcmp" : ir_get_name(object);
		return fail_at(ir_get_position(instruction),
			       "the %s '%s' is not defined, and a BPF program links to nothing: %s",
			       is_function ? "function" : "variable", name,
			       is_function ? "write it as a static function, with a bounded loop"
					   : "define it, or read it with bpf_probe_read_kernel()");
	}
	return true;
}

[[nodiscard]] static bool prepare_instructions(const struct unit *unit)
{
	AUTO_FREE_ARRAY ir_values instructions = ir_get_instructions(unit->ir);
	llvm_builder *builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(unit->ir));
	bool is_defined = true;

	FOR_EACH (instruction, instructions) {
		enum llvm_opcode opcode = ir_get_opcode(*instruction);
		llvm_metadata *location = ir_get_user_location(*instruction);

		/* Code that was inlined from a header counts as the call of it. */
		if (location && !text_starts_with(ir_get_callee_name(*instruction), "llvm.dbg."))
			LLVMInstructionSetDebugLoc(*instruction, location);
		is_defined = is_defined && check_defined(*instruction);
		if (opcode == OPCODE_SDIV || opcode == OPCODE_SREM)
			expand_signed_division(builder, *instruction);
	}
	LLVMDisposeBuilder(builder);
	return is_defined;
}

/* LLVM would go on after an error, and often crash. */
[[noreturn]] static void exit_with_error(struct position position, const char *message)
{
	error_set_at(position, "%s", message);
	fprintf(stderr, "%s\n", error_message());
	_exit(EXIT_FAILURE);
}

[[noreturn]] static void handle_fatal_error(const char *reason)
{
	exit_with_error((struct position){}, reason);
}

/* The description is "FILE:LINE:COLUMN: in function NAME TYPE: MESSAGE", and LINE can be 0. */
static void handle_diagnostic(llvm_diagnostic *diagnostic, void *module)
{
	if (LLVMGetDiagInfoSeverity(diagnostic) != LLVM_SEVERITY_ERROR)
		return;

	char *description = LLVMGetDiagInfoDescription(diagnostic);
	struct position position = {};

	*strchrnul(description, '\n') = '\0';

	const char *message = diagnostics_parse_position(description, &position) ?: description;
	const char *name = text_after(message, "in function "), *type_end = strstr(message, "): ");
	if (name && type_end) {
		AUTO_FREE char *copy = must(strndup(name, strcspn(name, " ")));
		llvm_value *function = LLVMGetNamedFunction(module, copy);

		if (!position.text && function)
			position = ir_get_position(function);
		message = type_end + strlen("): ");
	}
	exit_with_error(position,
			strstr(message, "too many arg")
				? "a function that is not inlined takes at most 5 arguments"
				: message);
}

/*
 * Only BTF is read. LLVM writes no DWARF for a module that has no DWARF version and asks for
 * CodeView, and it writes CodeView only for Windows.
 */
static void disable_dwarf(llvm_module *ir)
{
	llvm_type *type = LLVMInt32TypeInContext(LLVMGetModuleContext(ir));

	LLVMAddModuleFlag(ir, LLVM_MODULE_FLAG_WARNING, "CodeView", strlen("CodeView"),
			  LLVMValueAsMetadata(LLVMConstInt(type, 1, false)));
}

llvm_buffer *codegen_emit_object(struct unit *unit)
{
	const char *triple = LLVMGetTarget(unit->ir);
	llvm_target *target;
	llvm_buffer *object;
	char *error;

	LLVMInstallFatalErrorHandler(handle_fatal_error);
	LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(unit->ir), handle_diagnostic,
					unit->ir);
	if (!libbcc_optimize(unit->module, unit->ir) || !prepare_instructions(unit))
		return nullptr;
	disable_dwarf(unit->ir);
	if (LLVMGetTargetFromTriple(triple, &target, &error) != 0 ||
	    LLVMTargetMachineEmitToMemoryBuffer(LLVMCreateTargetMachine(target, triple, "v1", "",
									LLVM_CODEGEN_LEVEL_DEFAULT,
									0, 0),
						unit->ir, LLVM_OBJECT_FILE, &error, &object) != 0) {
		error_set("cannot generate code for %s: %s", triple, error);
		return nullptr;
	}
	return object;
}
