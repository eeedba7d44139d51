/* The USDT probes of a binary, from its SystemTap notes. */
#pragma once

#include "binary/binary.h"

/* The strings are valid while the binary is open. */
struct usdt_site {
	const char *provider, *name;
	const char *arguments; /* such as "-4@%eax 8@16(%rbp)" */
	uint64_t address;
	uint64_t semaphore_address; /* 0 if it has none */
};

typedef ARRAY_OF(struct usdt_site) usdt_sites;

/* The sites whose names match the globs. A NULL `provider` matches all. */
usdt_sites usdt_find_sites(const struct binary *binary, const char *provider, const char *name);
