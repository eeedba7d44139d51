#include "system/debug_file.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/strings.h"
#include "system/elf_sections.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

constexpr size_t BUILD_ID_SIZE_LIMIT = 64;

struct build_id {
	char hex[2 * BUILD_ID_SIZE_LIMIT + 1]; /* empty if the file has none */
};

static void format_build_id(const void *content, size_t size, void *context)
{
	struct build_id *id = context;

	for (size_t i = 0; size <= BUILD_ID_SIZE_LIMIT && i < size; i++)
		sprintf(id->hex + 2 * i, "%02x", ((const unsigned char *)content)[i]);
}

static struct build_id read_build_id(Elf *elf)
{
	struct build_id id = {};

	elf_visit_notes(elf, "GNU", NT_GNU_BUILD_ID, format_build_id, &id);
	return id;
}

/* The symbols of another build would put probes in the middle of instructions. */
static bool is_same_build(int descriptor, const struct build_id *expected_id, uint32_t expected_crc)
{
	Elf *elf = elf_open_descriptor(descriptor);
	struct build_id id = read_build_id(elf);
	unsigned char buffer[1 << 14];
	uLong crc = 0;

	elf_end(elf);
	if (*id.hex && *expected_id->hex)
		return strcmp(id.hex, expected_id->hex) == 0;
	for (ssize_t size; (size = read(descriptor, buffer, sizeof(buffer))) > 0;)
		crc = crc32(crc, buffer, (uInt)size);
	return crc == expected_crc;
}

/* The section holds a file name, padding, and the CRC-32 of that file. */
[[nodiscard]] static int open_by_link(Elf *elf, int descriptor, const char *root,
				      const struct build_id *id)
{
	AUTO_FREE char *link_path = format_string("/proc/self/fd/%d", descriptor);
	AUTO_STRINGS strings candidates = {};
	struct elf_section section;
	char buffer[PATH_MAX] = "";
	uint32_t crc;

	if (!elf_find_section(elf, ".gnu_debuglink", &section) ||
	    section.data->d_size <= sizeof(crc) ||
	    readlink(link_path, buffer, sizeof(buffer) - 1) < 0)
		return -1;

	const char *name = section.data->d_buf, *directory = dirname(buffer);
	size_t name_size = section.data->d_size - sizeof(crc);
	if (!memchr(name, '\0', name_size) || strchr(name, '/'))
		return -1;
	memcpy(&crc, name + name_size, sizeof(crc));
	strings_add(&candidates, "%s%s/%s", root, directory, name);
	strings_add(&candidates, "%s%s/.debug/%s", root, directory, name);
	strings_add(&candidates, "%s" DEBUG_DIRECTORY "%s/%s", root, directory, name);
	/* In a chroot, `directory` already starts with the root. */
	if (*root)
		strings_add(&candidates, "%s/%s", directory, name);
	FOR_EACH (candidate, candidates) {
		int debug_descriptor = file_open_regular(*candidate);

		if (debug_descriptor >= 0 && is_same_build(debug_descriptor, id, crc))
			return debug_descriptor;
		close_indirect(&debug_descriptor);
	}
	return -1;
}

int debug_file_open(Elf *elf, int descriptor, const char *root)
{
	struct build_id id = read_build_id(elf);
	AUTO_FREE char *path = format_string("%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", root,
					     id.hex, id.hex + 2);
	int debug_descriptor = *id.hex ? file_open_regular(path) : -1;

	return debug_descriptor >= 0 ? debug_descriptor : open_by_link(elf, descriptor, root, &id);
}
