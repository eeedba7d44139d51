#include "command/targets.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"

/* Before Linux 6.9 no descriptor tells of one thread's exit. */
constexpr uint64_t THREAD_CHECK_NS = 50 * MILLISECOND;

struct target {
	struct targets *owner;
	pid_t id;    /* 0 once it has exited */
	int process; /* a pidfd, or -1 for a thread */
};

struct targets {
	struct loop *loop;
	ARRAY_OF(struct target) all;
	size_t alive;
};

[[nodiscard]] static bool note_exit(void *context)
{
	struct target *target = context;
	struct targets *targets = target->owner;

	if (target->process >= 0)
		loop_unwatch(targets->loop, target->process);
	if (--targets->alive == 0)
		loop_stop(targets->loop);
	target->id = 0;
	return true;
}

[[nodiscard]] static bool check_threads(void *context)
{
	struct targets *targets = context;
	struct task_status status;

	FOR_EACH (target, targets->all) {
		if (target->id && target->process < 0 &&
		    (!task_read_status(target->id, &status) || status.state == 'Z') &&
		    !note_exit(target))
			return false;
	}
	return true;
}

struct targets *targets_watch(const struct selection *selection, struct loop *loop)
{
	struct targets *targets = NEW(struct targets);

	*targets = (struct targets){ .loop = loop };
	FOR_EACH (pid, selection->processes) {
		if (APPEND(targets->all, (struct target){ targets, *pid, task_open_process(*pid) })
			    ->process < 0) {
			targets_free(targets);
			return nullptr;
		}
	}
	FOR_EACH (tid, selection->threads)
		APPEND(targets->all, (struct target){ targets, *tid, -1 });
	targets->alive = targets->all.count;

	FOR_EACH (target, targets->all) {
		if (target->process >= 0)
			loop_watch(loop, target->process, POLLIN, note_exit, target);
	}
	if (selection->threads.count)
		loop_add_timer(loop, monotonic_ns(), THREAD_CHECK_NS, check_threads, targets);
	return targets;
}

void targets_free(struct targets *targets)
{
	if (!targets)
		return;
	FOR_EACH (target, targets->all)
		close_indirect(&target->process);
	free(targets->all.items);
	free(targets);
}

bool targets_have_exited(const struct targets *targets)
{
	return targets && targets->all.count && targets->alive == 0;
}
