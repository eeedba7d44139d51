/* What sysflame's program shares with the command. */
#pragma once

#include "include/shared.h"

enum sampler_kind {
	SAMPLER_WATCH,
	SAMPLER_CAPTURE,
	SAMPLERS,
};

/* The default of kernel.perf_event_max_stack. */
#define FRAME_LIMIT 127

struct sample {
	__u64 time_ns;
	/* Of the perf event. It shows the overflows at which the kernel did not run the program. */
	__u64 event_count;
	/* How many this CPU's sampler has taken, this one included. A jump is a loss. */
	__u32 sequence;
	__u32 pid;
	__u16 cpu;
	__u8 sampler, is_selected;
	/* A sample of user mode has no kernel frames. */
	__u16 kernel_frames, user_frames;
	char comm[COMM_SIZE];
};

/* Only the frames that are used go into the buffer: the kernel's, then the user's. */
struct sample_with_frames {
	struct sample sample;
	__u64 frames[2 * FRAME_LIMIT];
};
