#include "base/file_identity.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

/* The kernel's MAXSYMLINKS. */
constexpr int SYMLINK_LIMIT = 40;

static struct file_identity identify_existing(const struct stat *status)
{
	return (struct file_identity){ S_ISREG(status->st_mode), status->st_dev, status->st_ino };
}

static struct file_identity identify_missing(const char *path)
{
	AUTO_FREE char *current = format_string("%s%s", *path == '/' ? "" : "./", path);

	for (int link_count = 0; link_count <= SYMLINK_LIMIT; link_count++) {
		const char *name = strrchr(current, '/') + 1;
		AUTO_FREE char *directory = must(strndup(current, (size_t)(name - current)));
		char target[PATH_MAX] = "";
		struct stat status;

		if (stat(directory, &status) != 0)
			break;
		if (readlink(current, target, sizeof(target) - 1) < 0) {
			struct file_identity identity = { true, status.st_dev, status.st_ino };

			snprintf(identity.name, sizeof(identity.name), "%s", name);
			return identity;
		}
		free(current);
		current = format_string("%s%s", *target == '/' ? "" : directory, target);
	}
	return (struct file_identity){};
}

struct file_identity file_identify(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		return identify_existing(&status);
	return errno == ENOENT ? identify_missing(path) : (struct file_identity){};
}

struct file_identity file_identify_descriptor(int descriptor)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 ? identify_existing(&status)
					       : (struct file_identity){};
}

bool file_identities_match(const struct file_identity *left, const struct file_identity *right)
{
	return left->is_valid && right->is_valid && left->device == right->device &&
	       left->inode == right->inode && strcmp(left->name, right->name) == 0;
}
