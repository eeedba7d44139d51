/* Probes fill one of two buffers while the command empties the other. */
#pragma once

#include "shared.h"

BPF_ARRAY(buffer_control, struct buffer_control, 1);

static struct buffer_control *get_buffer_control(void)
{
	int zero = 0;

	return buffer_control.lookup(&zero);
}

/* 0 or 1: the buffer to fill now. */
static int get_buffer_index(void)
{
	struct buffer_control *control = get_buffer_control();

	return control ? control->generation & 1 : 0;
}

/*
 * For the program's sync_cpu(), which the command runs on each CPU in turn, by an interrupt.
 * Scheduler probes run with interrupts off, so afterwards none still writes to the other buffer.
 */
static void begin_generation(u64 generation)
{
	struct buffer_control *control = get_buffer_control();

	if (!control || control->generation == generation)
		return;
	control->generation = generation;
	control->inserted_count = control->has_woken_reader = 0;
}
