/* The call frame information of .eh_frame, which even a stripped file has for each function. */
#pragma once

#include <gelf.h>

#include "binary/decoder.h"

struct call_frames;

enum frame_state {
	FRAME_UNKNOWN,
	/* The stack is as a call instruction leaves it: at an entry, a return or a tail call. */
	FRAME_EMPTY,
	/* Anything else, such as local variables, a signal frame or a thread's outermost frame. */
	FRAME_OCCUPIED,
};

/* It refers to the data of `elf`, a 64-bit file. */
[[nodiscard]] struct call_frames *call_frames_read(Elf *elf,
						   const struct architecture *architecture);
void call_frames_free(struct call_frames *frames);

/* The range of code that one entry describes: a function, or a fragment of one. */
[[nodiscard]] bool call_frames_find_range(const struct call_frames *frames, uint64_t address,
					  uint64_t *start, uint64_t *size);
enum frame_state call_frames_get_state(const struct call_frames *frames, uint64_t address);
