/* Binary search in an ARRAY_OF. */
#pragma once

#include <stddef.h>

/*
 * The index of the first item for which `condition` is false, or the count. `item` names a pointer
 * to the item, and the items for which `condition` is true must come first.
 */
#define PARTITION_POINT(array, item, condition)              \
	({                                                   \
		size_t low_ = 0, high_ = (array).count;      \
		while (low_ < high_) {                       \
			size_t middle_ = (low_ + high_) / 2; \
			auto item = &(array).items[middle_]; \
			if (condition)                       \
				low_ = middle_ + 1;          \
			else                                 \
				high_ = middle_;             \
		}                                            \
		low_;                                        \
	})
