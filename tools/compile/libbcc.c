#include "libbcc.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include <bcc/bcc_syms.h>
#include <bpf/bpf.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "compile/helper.h"

/*
 * Takes the place of libbcc's function. The compiler calls it only to ask whether the kernel has
 * bpf_probe_read_kernel and _user, as all since 5.5 do. To find out it would parse all of kallsyms,
 * and get the wrong answer without UID 0.
 */
int bcc_symcache_resolve_name(void *resolver, const char *module, const char *name, uint64_t *addr)
{
	*addr = 0;
	return text_starts_with(name, "bpf_probe_read_") ? 0 : -1;
}

#define EXECUTE_ACTION "_ZN5clang16CompilerInstance13ExecuteActionERNS_14FrontendActionE"
#define EXECUTE_INVOCATION "_ZN5clang25ExecuteCompilerInvocationEPNS_16CompilerInstanceE"

static bool is_diverted;

void libbcc_divert_to_precompiling(void)
{
	is_diverted = true;
}

/* clang::CompilerInstance::ExecuteAction(), which libbcc calls for each of its passes. */
bool execute_action(void *compiler, void *action) __asm__(EXECUTE_ACTION);

bool execute_action(void *compiler, void *action)
{
	bool (*original)(void *, void *) = dlsym(RTLD_NEXT, EXECUTE_ACTION);
	bool (*execute_invocation)(void *) = dlsym(RTLD_NEXT, EXECUTE_INVOCATION);

	if (!is_diverted)
		return original(compiler, action);
	is_diverted = false;
	/* The first pass counts no errors, but Clang writes nothing if there was one. */
	_exit(execute_invocation && execute_invocation(compiler) &&
			      lseek(HELPER_PRECOMPILED_DESCRIPTOR, 0, SEEK_END) > 0
		      ? EXIT_SUCCESS
		      : EXIT_FAILURE);
}

/* Takes the place of zlib's function, in which Clang would spend 8 ms of each precompile. */
int compress2(Bytef *dest, uLongf *destLen, const Bytef *source, uLong sourceLen, int level)
{
	auto original = (typeof(&compress2))dlsym(RTLD_NEXT, "compress2");

	return original(dest, destLen, source, sourceLen, Z_NO_COMPRESSION);
}

/* Not by dladdr(), which searches the caller's whole symbol table. */
static bool is_in_libbcc(void *address)
{
	struct dl_find_object library;

	return _dl_find_object(address, &library) == 0 &&
	       strstr(library.dlfo_link_map->l_name, "/libbcc.");
}

#define IGNORE_CASTS "_ZN5clang4Expr11IgnoreCastsEv"

/* clang::Expr::IgnoreCasts(). */
void *ignore_casts(void *expression) __asm__(IGNORE_CASTS);

/*
 * libbcc calls it only to list an event's fields, which nothing here uses, and then aborts if the
 * result is not a pointer, as for an array. With its casts, the argument is a `void *`.
 */
void *ignore_casts(void *expression)
{
	static void *(*original)(void *);

	if (!original)
		original = dlsym(RTLD_NEXT, IGNORE_CASTS);
	return is_in_libbcc(__builtin_return_address(0)) ? expression : original(expression);
}

#define FIRST_DECLARATION "_ZNK5clang11DeclContext11decls_beginEv"
#define KIND_NAME "_ZNK5clang11DeclContext15getDeclKindNameEv"

/* The start of a clang::DeclContext, as it has been since LLVM 8. */
struct declaration_context {
	void *lookup_table;
	uint64_t bits;
	void *first_loaded;
};

/* clang::DeclContext::decls_begin(). Its result is an iterator of one pointer. */
void *first_declaration(const struct declaration_context *context) __asm__(FIRST_DECLARATION);

/*
 * libbcc walks every declaration for what to rewrite, which would load the whole precompiled header
 * in each pass. It can rewrite only the text's own, and those are loaded already.
 */
void *first_declaration(const struct declaration_context *context)
{
	static void *(*original)(const void *);
	static const char *(*kind_name)(const void *);

	if (!original) {
		original = dlsym(RTLD_NEXT, FIRST_DECLARATION);
		kind_name = dlsym(RTLD_NEXT, KIND_NAME);
	}
	if (kind_name && strcmp(kind_name(context), "TranslationUnit") == 0 &&
	    lseek(HELPER_PRECOMPILED_DESCRIPTOR, 0, SEEK_END) > 0 &&
	    is_in_libbcc(__builtin_return_address(0)))
		return context->first_loaded;
	return original(context);
}

/*
 * ebpf::bpf_module_rw_engine_enabled(). If it is, libbcc generates native code to print and parse
 * each map's types, which nothing here uses.
 */
bool has_map_printers(void) __asm__("_ZN4ebpf28bpf_module_rw_engine_enabledEv");

bool has_map_printers(void)
{
	return false;
}

/*
 * These two take the place of libbpf's functions, with which libbcc looks for a pinned map. Told
 * that it exists, libbcc creates no directory. The loader opens or creates the pin.
 */
int bpf_obj_get(const char *pathname)
{
	return dup(STDIN_FILENO);
}

int bpf_obj_get_info_by_fd(int bpf_fd, void *info, __u32 *info_len)
{
	return 0;
}

static struct libbcc_hooks hooks;

void libbcc_set_hooks(struct libbcc_hooks new_hooks)
{
	hooks = new_hooks;
}

#define GET_MEMORY_BUFFER "_ZN4llvm12MemoryBuffer12getMemBufferENS_9StringRefES1_b"

struct string_ref {
	const char *data;
	size_t size;
};

/* Stands for a std::unique_ptr, which is returned in memory as a large struct is. */
struct returned_in_memory {
	void *words[3];
};

/* With a 32-bit `max_entries`, a larger size would wrap in silence. */
static const char *widen_map_sizes(const char *header)
{
	char *widened = must(strdup(header));

	for (char *at = widened; (at = strstr(at, "u32 max_entries;"));) {
		at[1] = '6';
		at[2] = '4';
	}
	return widened;
}

static struct string_ref edit_buffer(struct string_ref text)
{
	static const char footer[] = "\n#include <bcc/footer.h>\n";
	const char *edited = nullptr;

	if (text.size >= strlen(footer) &&
	    strcmp(text.data + text.size - strlen(footer), footer) == 0)
		edited = hooks.edit_rewritten_source(text.data);
	else if (memmem(text.data, MIN(text.size, 1024), "#define __BPF_HELPERS_H", 23))
		edited = widen_map_sizes(text.data);
	return edited ? (struct string_ref){ edited, strlen(edited) } : text;
}

/* llvm::MemoryBuffer::getMemBuffer(), by which libbcc gives Clang each file that it holds. */
struct returned_in_memory get_memory_buffer(struct string_ref text, struct string_ref name,
					    bool is_terminated) __asm__(GET_MEMORY_BUFFER);

/* `return original()` must stay as it is: it passes the result's address on, and copies nothing. */
struct returned_in_memory get_memory_buffer(struct string_ref text, struct string_ref name,
					    bool is_terminated)
{
	auto original = (typeof(&get_memory_buffer))dlsym(RTLD_NEXT, GET_MEMORY_BUFFER);

	if (is_terminated && text.size)
		text = edit_buffer(text);
	return original(text, name, is_terminated);
}

#define RUN_PASS_MANAGER "_ZN4ebpf9BPFModule16run_pass_managerERN4llvm6ModuleE"

/* ebpf::BPFModule::run_pass_manager(), which gets the IR just before libbcc's JIT does. */
int run_pass_manager(void *module, struct llvm_module *ir) __asm__(RUN_PASS_MANAGER);

int run_pass_manager(void *module, struct llvm_module *ir)
{
	hooks.finish_module(module, ir);
	return -1;
}

bool libbcc_optimize(void *module, struct llvm_module *ir)
{
	auto original = (typeof(&run_pass_manager))dlsym(RTLD_NEXT, RUN_PASS_MANAGER);

	return original(module, ir) == 0 || fail("LLVM rejected the program's IR");
}

[[nodiscard]] static int find_bpf_header(struct dl_phdr_info *library, size_t size, void *result)
{
	static const char guard[] = "#ifndef _UAPI__LINUX_BPF_H__";

	if (!strstr(library->dlpi_name, "/libbcc."))
		return 0;
	for (size_t i = 0; i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
		const char *start = (const char *)(library->dlpi_addr + segment->p_vaddr);
		const char *found = segment->p_type == PT_LOAD
					    ? memmem(start, segment->p_filesz, guard, strlen(guard))
					    : nullptr;

		if (found) {
			*(const char **)result = found;
			return 1;
		}
	}
	return 0;
}

const char *libbcc_bpf_header(void)
{
	const char *header = nullptr;

	dl_iterate_phdr(find_bpf_header, &header);
	return header;
}

static int list_library(struct dl_phdr_info *library, size_t size, void *descriptor)
{
	if (*library->dlpi_name == '/')
		dprintf(*(const int *)descriptor, "%s\n", library->dlpi_name);
	return 0;
}

void libbcc_list_code_files(int descriptor)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", nullptr);

	/* If it has been deleted, the name that is left matches nothing, and nothing is cached. */
	dprintf(descriptor, "%s\n", self ? self : "/deleted");
	dl_iterate_phdr(list_library, &descriptor);
}
