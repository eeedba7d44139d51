/* Tells whether two paths name one regular file, which need not exist yet. */
#pragma once

#include <limits.h>
#include <sys/types.h>

/* All zeroes matches nothing: it stands for a device, a pipe, or a path that cannot be created. */
struct file_identity {
	bool is_valid;
	dev_t device;
	ino_t inode;
	/* If not empty, the file does not exist, and `device` and `inode` are its directory's. */
	char name[NAME_MAX + 1];
};

/* Follows symbolic links as open() with O_CREAT does, dangling ones too. */
struct file_identity file_identify(const char *path);
struct file_identity file_identify_descriptor(int descriptor);
bool file_identities_match(const struct file_identity *left, const struct file_identity *right);
