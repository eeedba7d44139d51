/*
 * The compile helper. compile/helper.h has the protocol.
 *
 *   compile compile SOURCE RELEASE SOURCE_TREE BUILD_TREE [FLAG...] <TEXT
 *   compile precompile SOURCE RELEASE SOURCE_TREE BUILD_TREE [FLAG...] <DIRECTIVES
 *   compile declare BTF_FILE <PREPROCESSED
 *   compile unpack ARCHIVE DIRECTORY
 */
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include <bcc/bcc_common.h>

#include "base/file.h"
#include "compile/helper.h"
#include "compile/source.h"
#include "system/tracefs.h"

#include "btf_source.h"
#include "diagnostics.h"
#include "emit.h"
#include "flags.h"
#include "libbcc.h"
#include "positions.h"
#include "rewritten_source.h"
#include "unpack.h"

constexpr size_t NUMBERED_TEXT_LIMIT = 256 << 20;

/* libbcc reads tracepoint formats by path, so it gets a mount that only this process sees. */
static void mount_tracefs_privately(void)
{
	if (!file_exists(TRACEFS_PATH "/events") && unshare(CLONE_NEWNS) == 0 &&
	    mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0)
		mount("tracefs", TRACEFS_PATH, "tracefs", 0, nullptr);
}

/* For a format that it cannot read, libbcc says no more than "incomplete type". */
static void prepare_tracepoint(const char *category, const char *name, void *context)
{
	mount_tracefs_privately();

	AUTO_FREE char *format = tracefs_read_event(category, name, "format");
	if (!format)
		fprintf(stderr, "note: %s\n", error_message());
}

[[nodiscard]] static char *await_text(void)
{
	AUTO_FREE char *nothing = file_read_descriptor(HELPER_GATE_DESCRIPTOR, 0, nullptr);

	return nothing ? file_read_descriptor(STDIN_FILENO, NUMBERED_TEXT_LIMIT, nullptr) : nullptr;
}

[[noreturn]] static void finish(bool succeeded)
{
	if (!succeeded && *error_message())
		fprintf(stderr, "%s\n", error_message());
	fflush(nullptr);
	/* LLVM's destructors would only add to the wait. */
	_exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

static const char *edit_rewritten_source(const char *rewritten)
{
	const char *edited = rewritten_source_edit(rewritten);

	positions_set_rewritten(edited);
	diagnostics_capture();
	return edited;
}

static void finish_module(void *module, struct llvm_module *ir)
{
	diagnostics_print_captured();
	finish(emit_image(module, ir, HELPER_RESULT_DESCRIPTOR));
}

[[nodiscard]] static bool compile_input(const struct target *target, char *const *extra_flags,
					bool precompile)
{
	AUTO_FREE char *text = await_text();
	AUTO_STRINGS strings flags = {};

	for (; *extra_flags; extra_flags++)
		strings_add(&flags, "%s", *extra_flags);
	if (!text || !flags_for_target(&flags, target, text))
		return false;
	flags_for_descriptors(&flags, precompile);
	/* See disable_dwarf(). */
	strings_add(&flags, "-Xclang");
	strings_add(&flags, "-dwarf-version=0");
	/* First: in a chroot, the helper's own path does not resolve from a new mount namespace. */
	libbcc_list_code_files(HELPER_SOURCES_DESCRIPTOR);
	source_visit_tracepoints(text, prepare_tracepoint, nullptr);
	if (precompile)
		libbcc_divert_to_precompiling();
	if (setenv("BCC_KERNEL_SOURCE", target->source_tree, 1) != 0)
		return fail_errno("cannot prepare for libbcc");

	positions_set_original(text);
	libbcc_set_hooks((struct libbcc_hooks){ edit_rewritten_source, finish_module });

	void *module = bpf_module_create_c_from_string(text, 0, (const char **)flags.items,
						       (int)flags.count, true, nullptr);
	diagnostics_print_captured();
	/* After an error, libbcc has printed why. */
	return fail("%s", module ? "this build of libbcc does not let the helper take its IR" : "");
}

[[nodiscard]] static bool declare_incomplete_types(const char *btf_path)
{
	AUTO_FREE char *preprocessed = await_text();
	AUTO_FREE char *declarations =
		preprocessed ? btf_source_complete_headers(btf_path, preprocessed) : nullptr;

	return declarations &&
	       file_write_all(HELPER_RESULT_DESCRIPTOR, declarations, strlen(declarations));
}

[[nodiscard]] static bool dispatch(int argc, char **argv)
{
	bool precompile = argc >= 6 && strcmp(argv[1], "precompile") == 0;

	if (argc == 4 && strcmp(argv[1], "unpack") == 0)
		return unpack_archive(argv[2], argv[3]);
	if (argc == 3 && strcmp(argv[1], "declare") == 0)
		return declare_incomplete_types(argv[2]);
	if (precompile || (argc >= 6 && strcmp(argv[1], "compile") == 0))
		return compile_input(&(struct target){ argv[2], argv[3], argv[4], argv[5] },
				     argv + 6, precompile);
	return fail("this program is run by the hotprobe commands, not by hand");
}

int main(int argc, char **argv)
{
	finish(dispatch(argc, argv));
}
