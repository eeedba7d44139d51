/* What every run prints around its reports. */
#pragma once

#include "command/command.h"

void records_print_start(struct run *run, const struct command *command);
/* In text: a line for each cause that has grown since `shown`, which is brought up to date. */
void records_print_losses(struct run *run, const struct losses *total, struct losses *shown);
/* For a text report on processes whose descendants are not traced. */
void records_print_left_out(struct run *run, size_t process_count);
void records_print_end(struct run *run, const struct losses *total, uint64_t end_ns);
/* Replaces the file with the command's metrics and the losses. */
[[nodiscard]] bool records_write_metrics(const char *path, const struct command *command,
					 const struct losses *total);
