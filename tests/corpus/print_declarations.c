/*
 * Usage: print_declarations BTF_FILE <SOURCE
 *
 * Prints what the compile helper gives SOURCE in place of the kernel's headers.
 */
#include <err.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#include "btf_source.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: print_declarations BTF_FILE <SOURCE");

	AUTO_FREE char *source = file_read_descriptor(STDIN_FILENO, 64 << 20, nullptr);
	AUTO_FREE char *declarations =
		source ? btf_source_replace_headers(argv[1], source) : nullptr;
	if (!declarations)
		errx(1, "%s", error_message());
	return fputs(declarations, stdout) < 0;
}
