#include "base/memory.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocation)
{
	if (!allocation)
		errx(EXIT_FAILURE, "out of memory");
	return allocation;
}

void *allocate_zeroed(size_t count, size_t size)
{
	return must(calloc(MAX(count, 1), size));
}

char *format_string_from(const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	return must(length < 0 ? nullptr : text);
}

char *format_string(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = format_string_from(format, arguments);
	va_end(arguments);
	return text;
}

void free_indirect(void *pointer_to_pointer)
{
	void *pointer;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

void close_indirect(const int *descriptor)
{
	int saved_errno = errno;

	if (*descriptor >= 0)
		close(*descriptor);
	errno = saved_errno;
}

void fclose_indirect(FILE *const *stream)
{
	if (*stream)
		fclose(*stream);
}

size_t add_sizes(size_t left, size_t right)
{
	size_t sum;

	if (ckd_add(&sum, left, right))
		errx(EXIT_FAILURE, "out of memory: %zu + %zu overflows size_t", left, right);
	return sum;
}

void *array_with_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count < *capacity)
		return items;
	*capacity = MAX(add_sizes(count, 1), MAX(add_sizes(*capacity, *capacity), 4));
	return must(reallocarray(items, *capacity, item_size));
}

bool bytes_are_zero(const void *bytes, size_t size)
{
	return size == 0 ||
	       (*(const char *)bytes == 0 && memcmp(bytes, (const char *)bytes + 1, size - 1) == 0);
}
