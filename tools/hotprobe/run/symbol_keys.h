/* Map keys that hold code addresses, of which several can lie in one function. */
#pragma once

#include "snapshot.h"
#include "value.h"

/*
 * Returns whether any entries have keys that would print alike. With `value`, it adds those up into
 * one entry each; with NULL, it leaves the snapshot as it is.
 */
bool symbol_keys_merge(struct value_printer *printer, struct snapshot *snapshot,
		       const struct shape *key, const struct shape *value);
