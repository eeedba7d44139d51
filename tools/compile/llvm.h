/*
 * The part of LLVM's stable C interface that the helper uses. The symbols are weak, so they bind to
 * whichever libLLVM libbcc has loaded, and the build needs neither that version's headers nor name.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct llvm_attribute llvm_attribute;
typedef struct llvm_block llvm_block;
typedef struct llvm_buffer llvm_buffer;
typedef struct llvm_builder llvm_builder;
typedef struct llvm_context llvm_context;
typedef struct llvm_diagnostic llvm_diagnostic;
typedef struct llvm_layout llvm_layout;
typedef struct llvm_machine llvm_machine;
typedef struct llvm_metadata llvm_metadata;
typedef struct llvm_metadata_entries llvm_metadata_entries;
typedef struct llvm_module llvm_module;
typedef struct llvm_target llvm_target;
typedef struct llvm_type llvm_type;
typedef struct llvm_use llvm_use;
typedef struct llvm_value llvm_value;

enum llvm_opcode {
	OPCODE_NONE = 0,
	OPCODE_RET = 1,
	OPCODE_BR = 2,
	OPCODE_SWITCH = 3,
	OPCODE_ADD = 8,
	OPCODE_SUB = 10,
	OPCODE_UDIV = 14,
	OPCODE_SDIV = 15,
	OPCODE_UREM = 17,
	OPCODE_SREM = 18,
	OPCODE_ASHR = 22,
	OPCODE_AND = 23,
	OPCODE_XOR = 25,
	OPCODE_ALLOCA = 26,
	OPCODE_LOAD = 27,
	OPCODE_STORE = 28,
	OPCODE_GEP = 29,
	OPCODE_TRUNC = 30,
	OPCODE_ZEXT = 31,
	OPCODE_SEXT = 32,
	OPCODE_PTRTOINT = 39,
	OPCODE_INTTOPTR = 40,
	OPCODE_BITCAST = 41,
	OPCODE_ICMP = 42,
	OPCODE_PHI = 44,
	OPCODE_CALL = 45,
	OPCODE_SELECT = 46,
	OPCODE_CMPXCHG = 56,
	OPCODE_ATOMICRMW = 57,
	OPCODE_FREEZE = 68,
};

constexpr int LLVM_CODEGEN_LEVEL_DEFAULT = 2;
constexpr int LLVM_EXTERNAL_LINKAGE = 0;
constexpr unsigned LLVM_FUNCTION_INDEX = ~0U;
constexpr int LLVM_INT_EQ = 32;
constexpr int LLVM_MODULE_FLAG_WARNING = 1;
constexpr int LLVM_OBJECT_FILE = 1;
constexpr int LLVM_SEVERITY_ERROR = 0;
constexpr int LLVM_STRUCT_TYPE_KIND = 10;

#define LLVM_API [[gnu::weak]]

/* Modules and globals. */
LLVM_API llvm_context *LLVMGetModuleContext(llvm_module *module);
LLVM_API llvm_layout *LLVMGetModuleDataLayout(llvm_module *module);
LLVM_API const char *LLVMGetTarget(llvm_module *module);
LLVM_API llvm_value *LLVMGetFirstFunction(llvm_module *module);
LLVM_API llvm_value *LLVMGetNextFunction(llvm_value *function);
LLVM_API llvm_value *LLVMGetNamedFunction(llvm_module *module, const char *name);
LLVM_API llvm_value *LLVMGetFirstGlobal(llvm_module *module);
LLVM_API llvm_value *LLVMGetNextGlobal(llvm_value *global);
LLVM_API llvm_module *LLVMGetGlobalParent(llvm_value *global);
LLVM_API llvm_value *LLVMGetInitializer(llvm_value *global);
LLVM_API const char *LLVMGetSection(llvm_value *global);
LLVM_API void LLVMSetSection(llvm_value *global, const char *section);
LLVM_API int LLVMGetLinkage(llvm_value *global);
LLVM_API void LLVMSetLinkage(llvm_value *global, int linkage);
LLVM_API int LLVMIsDeclaration(llvm_value *global);
LLVM_API int LLVMIsGlobalConstant(llvm_value *global);
LLVM_API llvm_value *LLVMGetParam(llvm_value *function, unsigned index);
LLVM_API llvm_value *LLVMGetParamParent(llvm_value *parameter);
LLVM_API unsigned LLVMGetEnumAttributeKindForName(const char *name, size_t length);
LLVM_API llvm_attribute *LLVMCreateEnumAttribute(llvm_context *context, unsigned kind,
						 uint64_t value);
LLVM_API void LLVMAddAttributeAtIndex(llvm_value *function, unsigned index,
				      llvm_attribute *attribute);
LLVM_API void LLVMRemoveEnumAttributeAtIndex(llvm_value *function, unsigned index, unsigned kind);

/* Values. Each LLVMIsA function returns its argument or NULL. */
LLVM_API const char *LLVMGetValueName2(llvm_value *value, size_t *length);
LLVM_API void LLVMSetValueName2(llvm_value *value, const char *name, size_t length);
LLVM_API llvm_type *LLVMTypeOf(llvm_value *value);
LLVM_API llvm_value *LLVMIsAArgument(llvm_value *value);
LLVM_API llvm_value *LLVMIsAConstantDataSequential(llvm_value *value);
LLVM_API llvm_value *LLVMIsAConstantExpr(llvm_value *value);
LLVM_API llvm_value *LLVMIsAConstantInt(llvm_value *value);
LLVM_API llvm_value *LLVMIsAFunction(llvm_value *value);
LLVM_API llvm_value *LLVMIsAGlobalVariable(llvm_value *value);
LLVM_API llvm_value *LLVMIsAInstruction(llvm_value *value);
LLVM_API int LLVMIsNull(llvm_value *value);
LLVM_API int LLVMGetNumOperands(llvm_value *value);
LLVM_API llvm_value *LLVMGetOperand(llvm_value *value, unsigned index);
LLVM_API llvm_use *LLVMGetFirstUse(llvm_value *value);
LLVM_API llvm_use *LLVMGetNextUse(llvm_use *use);
LLVM_API llvm_value *LLVMGetUser(llvm_use *use);
LLVM_API void LLVMReplaceAllUsesWith(llvm_value *value, llvm_value *replacement);
LLVM_API llvm_value *LLVMConstInt(llvm_type *type, unsigned long long value, int is_signed);
LLVM_API long long LLVMConstIntGetSExtValue(llvm_value *constant);
LLVM_API enum llvm_opcode LLVMGetConstOpcode(llvm_value *constant);
LLVM_API const char *LLVMGetAsString(llvm_value *constant, size_t *length);
LLVM_API char *LLVMPrintValueToString(llvm_value *value);

/* Types. */
LLVM_API int LLVMGetTypeKind(llvm_type *type);
LLVM_API unsigned LLVMGetIntTypeWidth(llvm_type *type);
LLVM_API llvm_type *LLVMGetElementType(llvm_type *type);
LLVM_API llvm_type *LLVMStructGetTypeAtIndex(llvm_type *type, unsigned index);
LLVM_API unsigned long long LLVMABISizeOfType(llvm_layout *layout, llvm_type *type);
LLVM_API unsigned long long LLVMStoreSizeOfType(llvm_layout *layout, llvm_type *type);
LLVM_API unsigned long long LLVMOffsetOfElement(llvm_layout *layout, llvm_type *type,
						unsigned index);

/* Blocks and instructions. */
LLVM_API llvm_block *LLVMGetFirstBasicBlock(llvm_value *function);
LLVM_API llvm_block *LLVMGetNextBasicBlock(llvm_block *block);
LLVM_API llvm_value *LLVMGetBasicBlockParent(llvm_block *block);
LLVM_API llvm_value *LLVMGetBasicBlockTerminator(llvm_block *block);
LLVM_API llvm_value *LLVMBasicBlockAsValue(llvm_block *block);
LLVM_API llvm_value *LLVMGetFirstInstruction(llvm_block *block);
LLVM_API llvm_value *LLVMGetNextInstruction(llvm_value *instruction);
LLVM_API llvm_value *LLVMGetPreviousInstruction(llvm_value *instruction);
LLVM_API llvm_block *LLVMGetInstructionParent(llvm_value *instruction);
LLVM_API enum llvm_opcode LLVMGetInstructionOpcode(llvm_value *instruction);
LLVM_API void LLVMInstructionEraseFromParent(llvm_value *instruction);
LLVM_API unsigned LLVMGetNumSuccessors(llvm_value *terminator);
LLVM_API llvm_block *LLVMGetSuccessor(llvm_value *terminator, unsigned index);
LLVM_API llvm_value *LLVMGetCalledValue(llvm_value *call);
LLVM_API unsigned LLVMGetNumArgOperands(llvm_value *call);
LLVM_API int LLVMGetICmpPredicate(llvm_value *comparison);
LLVM_API llvm_type *LLVMGetGEPSourceElementType(llvm_value *gep);
LLVM_API llvm_builder *LLVMCreateBuilderInContext(llvm_context *context);
LLVM_API void LLVMPositionBuilderBefore(llvm_builder *builder, llvm_value *instruction);
LLVM_API llvm_value *LLVMBuildBinOp(llvm_builder *builder, enum llvm_opcode opcode,
				    llvm_value *left, llvm_value *right, const char *name);
LLVM_API void LLVMDisposeBuilder(llvm_builder *builder);

/* Debug information. */
LLVM_API llvm_metadata *LLVMInstructionGetDebugLoc(llvm_value *instruction);
LLVM_API void LLVMInstructionSetDebugLoc(llvm_value *instruction, llvm_metadata *location);
LLVM_API llvm_metadata *LLVMDILocationGetInlinedAt(llvm_metadata *location);
LLVM_API llvm_metadata *LLVMDILocationGetScope(llvm_metadata *location);
LLVM_API unsigned LLVMDILocationGetLine(llvm_metadata *location);
LLVM_API unsigned LLVMDILocationGetColumn(llvm_metadata *location);
LLVM_API llvm_metadata *LLVMDIScopeGetFile(llvm_metadata *scope);
LLVM_API const char *LLVMDIFileGetFilename(llvm_metadata *file, unsigned *length);
LLVM_API const char *LLVMGetDebugLocFilename(llvm_value *value, unsigned *length);
LLVM_API unsigned LLVMGetDebugLocLine(llvm_value *value);
LLVM_API llvm_metadata_entries *LLVMGlobalCopyAllMetadata(llvm_value *global, size_t *count);
LLVM_API llvm_metadata *LLVMValueMetadataEntriesGetMetadata(llvm_metadata_entries *entries,
							    unsigned index);
LLVM_API llvm_metadata *LLVMDIGlobalVariableExpressionGetVariable(llvm_metadata *expression);
LLVM_API llvm_value *LLVMMetadataAsValue(llvm_context *context, llvm_metadata *metadata);
LLVM_API unsigned LLVMGetNamedMetadataNumOperands(llvm_module *module, const char *name);
LLVM_API void LLVMGetNamedMetadataOperands(llvm_module *module, const char *name,
					   llvm_value **operands);
LLVM_API llvm_type *LLVMInt32TypeInContext(llvm_context *context);
LLVM_API llvm_metadata *LLVMValueAsMetadata(llvm_value *value);
LLVM_API void LLVMAddModuleFlag(llvm_module *module, int behavior, const char *key, size_t length,
				llvm_metadata *value);
LLVM_API const char *LLVMGetMDString(llvm_value *value, unsigned *length);

/* Code generation. */
LLVM_API int LLVMGetTargetFromTriple(const char *triple, llvm_target **target, char **error);
LLVM_API llvm_machine *LLVMCreateTargetMachine(llvm_target *target, const char *triple,
					       const char *cpu, const char *features, int level,
					       int relocation_model, int code_model);
LLVM_API int LLVMTargetMachineEmitToMemoryBuffer(llvm_machine *machine, llvm_module *module,
						 int file_type, char **error, llvm_buffer **buffer);
LLVM_API const char *LLVMGetBufferStart(llvm_buffer *buffer);
LLVM_API size_t LLVMGetBufferSize(llvm_buffer *buffer);
LLVM_API void LLVMContextSetDiagnosticHandler(llvm_context *context,
					      void (*handler)(llvm_diagnostic *, void *),
					      void *handler_context);
LLVM_API char *LLVMGetDiagInfoDescription(llvm_diagnostic *diagnostic);
LLVM_API int LLVMGetDiagInfoSeverity(llvm_diagnostic *diagnostic);
LLVM_API void LLVMInstallFatalErrorHandler(void (*handler)(const char *reason));
