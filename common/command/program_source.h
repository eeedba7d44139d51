/* A command's BPF source: its own, or a user's edited copy. */
#pragma once

/* The installed programs/NAME.c, with its includes as they are. */
[[nodiscard]] char *program_source_read_installed(const char *command_name);

/* The file with its includes expanded: those beside it, and else the installed ones. */
[[nodiscard]] char *program_source_read_edited(const char *path, const char *command_name);
