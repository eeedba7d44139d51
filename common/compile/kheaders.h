/* Unpacks the headers that a kernel built with CONFIG_IKHEADERS carries. */
#pragma once

#include "compile/cache.h"

struct kheaders {
	char *tree;
	bool temporary;
};

/* The tree is kept in the cache under `kernel`; if it cannot be, it lasts until the release. */
[[nodiscard]] bool kheaders_unpack(struct kheaders *kheaders, const struct cache *cache,
				   struct cache_key kernel, int interrupt);
void kheaders_release(struct kheaders *kheaders);
