#include "unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

constexpr size_t BLOCK_SIZE = 64 << 10;

bool unpack_archive(const char *path, const char *directory)
{
	static const int safely = ARCHIVE_EXTRACT_SECURE_NODOTDOT |
				  ARCHIVE_EXTRACT_SECURE_SYMLINKS |
				  ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS;

	if (chdir(directory) != 0)
		return fail_errno("cannot enter %s", directory);
	umask(S_IRWXG | S_IRWXO);

	struct archive *archive = archive_read_new();
	struct archive_entry *entry;
	archive_read_support_filter_xz(archive);
	archive_read_support_format_tar(archive);

	int status = archive_read_open_filename(archive, path, BLOCK_SIZE);
	while (status == ARCHIVE_OK &&
	       (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK)
		status = archive_read_extract(archive, entry, safely);
	if (status != ARCHIVE_EOF)
		error_set("%s: %s", archive_error_string(archive),
			  strerror(archive_errno(archive)));
	archive_read_free(archive);
	return status == ARCHIVE_EOF;
}
