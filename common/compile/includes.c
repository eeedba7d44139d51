#include "compile/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "compile/cache.h"
#include "compile/lexer.h"
#include "compile/source.h"

constexpr size_t JOINED_SIZE_LIMIT = 4 * SOURCE_SIZE_LIMIT;

struct joiner {
	const strings *directories;
	strings *files;
	FILE *stream;
	struct stat open_files[INCLUDE_DEPTH_LIMIT];
	size_t depth;
	size_t total_size; /* of the main source and of each file so far, once for each #include */
};

[[nodiscard]] static bool join(struct joiner *joiner, const char *name, const char *text);

static char *locate(const struct joiner *joiner, const char *includer,
		    struct source_include include, struct stat *status)
{
	const char *slash = strrchr(includer, '/');
	AUTO_STRINGS strings candidates = {};

	if (include.is_quoted)
		strings_add(&candidates, "%.*s%.*s",
			    slash && *include.name != '/' ? (int)(slash + 1 - includer) : 0,
			    includer, include.length, include.name);
	FOR_EACH (directory, *joiner->directories)
		strings_add(&candidates, "%s/%.*s", *directory, include.length, include.name);
	FOR_EACH (path, candidates) {
		if (stat(*path, status) == 0 && S_ISREG(status->st_mode))
			return must(strdup(*path));
	}
	/* So that a watch notices when it appears. */
	if (include.is_quoted)
		strings_add(joiner->files, "%s", candidates.items[0]);
	return nullptr;
}

static bool is_open(const struct joiner *joiner, const struct stat *status)
{
	for (size_t i = 0; i < joiner->depth; i++) {
		if (joiner->open_files[i].st_ino == status->st_ino &&
		    joiner->open_files[i].st_dev == status->st_dev)
			return true;
	}
	return false;
}

static bool starts_with_directive(const char *text, const char *name)
{
	return token_is(token_first(text), "#") && token_is(token_next(token_first(text)), name);
}

static bool has_pragma_once(const char *text)
{
	FOR_EACH_TOKEN (token, text) {
		if (token_is(token, "pragma") && token_is(token_next(token), "once"))
			return true;
	}
	return false;
}

[[nodiscard]] static bool join_file(struct joiner *joiner, const char *path,
				    const struct stat *status)
{
	AUTO_FREE char *text = source_read(path);

	strings_add(joiner->files, "%s", path);
	if (!text)
		return false;

	bool once = has_pragma_once(text);
	if (is_open(joiner, status))
		return once || starts_with_directive(text, "ifndef") ||
		       fail("%s includes itself, and has no include guard", path);
	if (joiner->depth == INCLUDE_DEPTH_LIMIT)
		return fail("includes are nested more than %d deep", INCLUDE_DEPTH_LIMIT);
	joiner->total_size += strlen(text);
	if (joiner->total_size > JOINED_SIZE_LIMIT)
		return fail("with %s, the program and its includes exceed the limit of %zu MiB",
			    path, JOINED_SIZE_LIMIT >> 20);

	/* The pragma does nothing in the main file, so a guard takes its place. */
	AUTO_FREE char *real_path = must(realpath(path, nullptr) ?: strdup(path));
	struct cache_key guard = cache_key_of(real_path, strlen(real_path));
	if (once)
		fprintf(joiner->stream, "#ifndef ONCE_%s\n#define ONCE_%s\n", guard.hex, guard.hex);
	source_write_line_directive(path, 1, joiner->stream);
	joiner->open_files[joiner->depth++] = *status;
	bool joined = join(joiner, path, text);
	joiner->depth--;
	fputs(once ? "\n#endif\n" : "\n", joiner->stream);
	return joined;
}

static bool join(struct joiner *joiner, const char *name, const char *text)
{
	const char *unwritten = text, *counted = text;
	unsigned line = 1;

	FOR_EACH_TOKEN (token, text) {
		struct source_include include;
		struct stat status;
		AUTO_FREE char *path =
			token_is(token, "#") && source_parse_include(token.start, &include)
				? locate(joiner, name, include, &status)
				: nullptr;

		if (!path)
			continue;
		for (; counted < token.start; counted++)
			line += *counted == '\n';
		fwrite(unwritten, 1, (size_t)(token.start - unwritten), joiner->stream);
		if (!join_file(joiner, path, &status))
			return joiner->depth > 0 ? false
						 : fail("%s:%u: %s", name, line, error_message());
		source_write_line_directive(name, line, joiner->stream);
		unwritten = include.name + include.length + 1;
	}
	fputs(unwritten, joiner->stream);
	return true;
}

char *includes_join(const char *name, const char *text, const strings *directories, strings *files)
{
	struct joiner joiner = { directories, files, .total_size = strlen(text) };
	char *joined;
	size_t size;

	joiner.stream = must(open_memstream(&joined, &size));
	bool succeeded = join(&joiner, name, text);
	fclose(joiner.stream);
	if (succeeded)
		return joined;
	free(joined);
	return nullptr;
}
