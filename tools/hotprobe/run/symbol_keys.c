#include "symbol_keys.h"

#include <string.h>

#include "base/hash.h"

/* The first entry whose key has these bytes, once each address is replaced by its name. */
struct row {
	size_t entry_index;
	char *identity;
	UT_hash_handle hh;
};

/* Writes the names in the key to `stream`, and sets their addresses to 0. */
static void extract_names(struct value_printer *printer, const struct shape *shape, char *data,
			  pid_t pid, FILE *stream)
{
	char *bytes = data + shape->bit_offset / 8;

	if (shape->is_in_union)
		return;
	if (shape->kind == SHAPE_STRUCT) {
		pid = value_get_owner(shape, bytes, pid);
		FOR_EACH (member, shape->members)
			extract_names(printer, member, bytes, pid, stream);
	} else if (shape->kind == SHAPE_ARRAY) {
		for (size_t i = 0; i < shape->length; i++)
			extract_names(printer, shape->members.items,
				      bytes + i * shape->members.items->size, pid, stream);
	} else if (shape->kind == SHAPE_KERNEL_SYMBOL || shape->kind == SHAPE_USER_SYMBOL) {
		AUTO_FREE char *name =
			value_get_name(printer, shape, (uint64_t)shape_read(shape, data), pid);

		fprintf(stream, "%s%c", name ?: "", '\0');
		if (name)
			memset(bytes, 0, shape->size);
	}
}

static char *make_identity(struct value_printer *printer, const struct shape *key,
			   const char *bytes, size_t *size)
{
	AUTO_FREE char *copy = memcpy(allocate_zeroed(key->size, 1), bytes, key->size);
	char *identity;
	FILE *stream = must(open_memstream(&identity, size));

	extract_names(printer, key, copy, printer->pid, stream);
	fwrite(copy, 1, key->size, stream);
	fclose(stream);
	/* The stream's own buffer is several kilobytes. */
	return must(realloc(identity, *size + 1));
}

bool symbol_keys_merge(struct value_printer *printer, struct snapshot *snapshot,
		       const struct shape *key, const struct shape *value)
{
	struct row *rows = nullptr, *row;
	size_t kept_count = 0, size;
	bool has_duplicates = false;

	if (!shape_contains(key, SHAPE_KERNEL_SYMBOL) && !shape_contains(key, SHAPE_USER_SYMBOL))
		return false;
	FOR_EACH (entry, snapshot->entries) {
		char *identity = make_identity(printer, key, snapshot_key(snapshot, entry), &size);

		HASH_FIND(hh, rows, identity, (unsigned)size, row);
		if (row) {
			has_duplicates = true;
			free(identity);
		}
		if (row && value) {
			shape_add(value,
				  (char *)snapshot_value(
					  snapshot, &snapshot->entries.items[row->entry_index]),
				  snapshot_value(snapshot, entry));
			continue;
		}
		if (!row) {
			row = NEW(struct row);
			*row = (struct row){ kept_count, identity };
			HASH_ADD_KEYPTR(hh, rows, identity, (unsigned)size, row);
		}
		snapshot->entries.items[kept_count++] = *entry;
	}
	snapshot->entries.count = kept_count;
	FOR_EACH_HASHED (stored, rows)
		free(stored->identity);
	HASHED_FREE(rows);
	return has_duplicates;
}
