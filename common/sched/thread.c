#include "sched/thread.h"

/* The bits of TASK_REPORT, lowest first. */
static const char reported_letters[] = "SDTtXZP";

void thread_free(struct thread *thread)
{
	free(thread->groups.items);
	ranking_release(&thread->waited_for);
	ranking_release(&thread->woken_by);
	free(thread);
}

void thread_add_wait(struct thread *thread, struct worst_wait wait)
{
	for (size_t i = 0; i < WORST_WAIT_COUNT; i++) {
		struct worst_wait displaced = thread->worst_waits[i];

		if (wait.wait_ns > displaced.wait_ns) {
			thread->worst_waits[i] = wait;
			wait = displaced;
		}
	}
}

char get_state_letter(uint32_t state)
{
	uint32_t idle = STATE_UNINTERRUPTIBLE | STATE_NO_LOAD;

	if (state == 0)
		return 'R';
	if ((state & idle) == idle)
		return 'I';
	for (size_t bit = strlen(reported_letters); bit--;) {
		if (state >> bit & 1)
			return reported_letters[bit];
	}
	/* What remains is a frozen task, or one that waits for a lock of PREEMPT_RT. */
	return state & STATE_DEAD ? 'X' : state & STATE_WAKING ? 'S' : 'D';
}

const char *get_state_name(char letter)
{
	static const char *const names[] = {
		['R'] = "TASK_RUNNING",
		['S'] = "TASK_INTERRUPTIBLE",
		['D'] = "TASK_UNINTERRUPTIBLE",
		['T'] = "TASK_STOPPED",
		['t'] = "TASK_TRACED",
		['X'] = "EXIT_DEAD",
		['Z'] = "EXIT_ZOMBIE",
		['P'] = "TASK_PARKED",
		['I'] = "TASK_IDLE",
	};

	return names[(unsigned char)letter];
}
