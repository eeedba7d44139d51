/* Allocation that cannot fail, growing arrays, and release at the end of a scope. */
#pragma once

#include <stdarg.h>
#include <stdcountof.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"

/* Returns the result of an allocation, or ends the process if it is NULL. */
[[gnu::returns_nonnull]] void *must(void *allocation);
[[gnu::returns_nonnull]] void *allocate_zeroed(size_t count, size_t size);
[[gnu::returns_nonnull]] PRINTF_LIKE(1) char *format_string(const char *format, ...);
[[gnu::returns_nonnull, gnu::format(printf, 1, 0)]] char *format_string_from(const char *format,
									     va_list arguments);

/* For the size of an allocation: ends the process if the sum overflows. */
size_t add_sizes(size_t left, size_t right);

bool bytes_are_zero(const void *bytes, size_t size);

#define NEW(type) ((type *)allocate_zeroed(1, sizeof(type)))

void free_indirect(void *pointer_to_pointer);
void close_indirect(const int *descriptor);
void fclose_indirect(FILE *const *stream);

#define AUTO_FREE [[gnu::cleanup(free_indirect)]]
#define AUTO_CLOSE [[gnu::cleanup(close_indirect), maybe_unused]]
#define AUTO_FCLOSE [[gnu::cleanup(fclose_indirect)]]

/* A growing array; all zeroes is an empty one. Appending moves the items. */
#define ARRAY_OF(type)                  \
	struct {                        \
		typeof(type) *items;    \
		size_t count, capacity; \
	}
/* Works because `items` comes first. */
#define AUTO_FREE_ARRAY AUTO_FREE

[[gnu::returns_nonnull]] void *array_with_room(void *items, size_t count, size_t *capacity,
					       size_t item_size);

/* Appends the value and yields a pointer to it. */
#define APPEND(array, ...)                                                                       \
	({                                                                                       \
		typeof(array) *array_ = &(array);                                                \
		array_->items = array_with_room(array_->items, array_->count, &array_->capacity, \
						sizeof(*array_->items));                         \
		array_->items[array_->count] = (__VA_ARGS__);                                    \
		&array_->items[array_->count++];                                                 \
	})

/* Adds so many items, which are not set, and yields a pointer to the first. */
#define EXTEND(array, added)                                                                     \
	({                                                                                       \
		typeof(array) *array_ = &(array);                                                \
		size_t first_ = array_->count;                                                   \
		array_->count = add_sizes(first_, added);                                        \
		array_->items = array_with_room(array_->items, array_->count, &array_->capacity, \
						sizeof(*array_->items));                         \
		&array_->items[first_];                                                          \
	})

#define FOR_EACH(item, array) \
	for (auto item = (array).items; item && item < (array).items + (array).count; item++)

#define SORT(array, compare)                                                                  \
	((array).count ? qsort((array).items, (array).count, sizeof(*(array).items), compare) \
		       : (void)0)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
