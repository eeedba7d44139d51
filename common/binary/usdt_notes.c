#include "binary/usdt_notes.h"

#include <fnmatch.h>
#include <string.h>

#include "system/elf_sections.h"

constexpr int NOTE_TYPE_STAPSDT = 3;

struct site_search {
	const char *provider, *name;
	size_t address_size;
	uint64_t base_address; /* of .stapsdt.base, or 0 */
	usdt_sites sites;
};

/* A note holds the site's address, that of .stapsdt.base and the semaphore's, then three strings.
 */
static void add_site(const void *content, size_t size, void *context)
{
	struct site_search *search = context;
	const char *next = content, *end = next + size, *texts[3];
	uint64_t addresses[3] = {};

	if (size < countof(addresses) * search->address_size)
		return;
	for (size_t i = 0; i < countof(addresses); i++, next += search->address_size)
		memcpy(&addresses[i], next, search->address_size);
	for (size_t i = 0; i < countof(texts); i++, next += strlen(next) + 1) {
		if (!memchr(next, '\0', (size_t)(end - next)))
			return;
		texts[i] = next;
	}

	/* A tool that moves the sections, as prelink does, leaves the notes as they were. */
	uint64_t bias =
		search->base_address && addresses[1] ? search->base_address - addresses[1] : 0;
	/* The linker zeroes the address of a site in a function that it discards. */
	if (addresses[0] && fnmatch(search->provider ?: "*", texts[0], 0) == 0 &&
	    fnmatch(search->name, texts[1], 0) == 0)
		APPEND(search->sites,
		       (struct usdt_site){ texts[0], texts[1], texts[2], addresses[0] + bias,
					   addresses[2] ? addresses[2] + bias : 0 });
}

usdt_sites usdt_find_sites(const struct binary *binary, const char *provider, const char *name)
{
	Elf *elf = elf_file_get_handle(binary->file);
	struct site_search search = { provider, name, gelf_getclass(elf) == ELFCLASS64 ? 8 : 4 };
	GElf_Shdr header;

	if (elf_find_section_header(elf, ".stapsdt.base", &header))
		search.base_address = header.sh_addr;
	elf_visit_notes(elf, "stapsdt", NOTE_TYPE_STAPSDT, add_site, &search);
	return search.sites;
}
