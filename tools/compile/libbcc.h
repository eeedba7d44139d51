/* What the helper needs from libbcc that its C interface does not offer. */
#pragma once

/* libbcc's own copy of the kernel's uapi/linux/bpf.h, or NULL if it cannot be found. */
const char *libbcc_bpf_header(void);

/*
 * Makes libbcc's first pass do what Clang's flags say instead, and then end the process. So the
 * precompiled header is made by the very compiler, flags and built-in files that will use it.
 */
void libbcc_divert_to_precompiling(void);

struct llvm_module;

struct libbcc_hooks {
	/* Gets the output of libbcc's rewriter, and returns what its last pass is to compile. */
	const char *(*edit_rewritten_source)(const char *rewritten);
	/*
	 * Gets the IR in place of libbcc's JIT, which relocates neither data nor calls. `module` is
	 * what libbcc's C interface takes. If it returns, the compile fails.
	 */
	void (*finish_module)(void *module, struct llvm_module *ir);
};

void libbcc_set_hooks(struct libbcc_hooks hooks);
/* Runs libbcc's own optimization passes. */
[[nodiscard]] bool libbcc_optimize(void *module, struct llvm_module *ir);

/* Appends the paths of this program and of its libraries, one a line. */
void libbcc_list_code_files(int descriptor);
