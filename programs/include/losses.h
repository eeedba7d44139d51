/* The kernel counts no failed insert or reservation, so each program counts its own. */
#pragma once

#include "shared.h"

BPF_ARRAY(losses, u64, LOSS_CAUSES);

static void count_losses(int cause, u64 count)
{
	u64 *total = losses.lookup(&cause);

	if (total)
		lock_xadd(total, count);
}
