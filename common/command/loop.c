#include "command/loop.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/memory.h"

constexpr uint64_t NEVER = UINT64_MAX;

struct callback {
	loop_handler *handle;
	void *context;
};

struct timer {
	uint64_t due_ns, period_ns;
	struct callback callback;
};

struct loop {
	ARRAY_OF(struct pollfd) watched;
	ARRAY_OF(struct callback) watchers; /* one for each of `watched` */
	ARRAY_OF(struct timer) timers;
	bool stopped;
};

struct loop *loop_new(void)
{
	return NEW(struct loop);
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	free(loop->watched.items);
	free(loop->watchers.items);
	free(loop->timers.items);
	free(loop);
}

void loop_watch(struct loop *loop, int descriptor, short events, loop_handler *handle,
		void *context)
{
	size_t slot = 0;

	while (slot < loop->watched.count && loop->watched.items[slot].fd >= 0)
		slot++;
	if (slot == loop->watched.count) {
		APPEND(loop->watched, (struct pollfd){});
		APPEND(loop->watchers, (struct callback){});
	}
	loop->watched.items[slot] = (struct pollfd){ descriptor, events, 0 };
	loop->watchers.items[slot] = (struct callback){ handle, context };
}

void loop_unwatch(struct loop *loop, int descriptor)
{
	FOR_EACH (watched, loop->watched) {
		if (watched->fd == descriptor)
			*watched = (struct pollfd){ .fd = -1 };
	}
}

void loop_add_timer(struct loop *loop, uint64_t first_ns, uint64_t period_ns, loop_handler *handle,
		    void *context)
{
	struct timer added = { first_ns, period_ns, { handle, context } };

	FOR_EACH (timer, loop->timers) {
		if (timer->due_ns == NEVER) {
			*timer = added;
			return;
		}
	}
	APPEND(loop->timers, added);
}

[[nodiscard]] static bool wait_for_events(struct loop *loop)
{
	uint64_t due_ns = NEVER, now_ns = monotonic_ns();

	FOR_EACH (timer, loop->timers)
		due_ns = MIN(due_ns, timer->due_ns);

	/* A relative timeout starts again after SIGSTOP, so a long one would run over. */
	struct timespec timeout = timespec_from_ns(MIN(due_ns - MIN(due_ns, now_ns), SECOND));
	return ppoll(loop->watched.items, loop->watched.count, &timeout, nullptr) >= 0 ||
	       errno == EINTR || fail_errno("cannot wait for events");
}

[[nodiscard]] static bool fire_timers(struct loop *loop)
{
	uint64_t now_ns = monotonic_ns();

	for (size_t i = 0; i < loop->timers.count && !loop->stopped; i++) {
		struct timer timer = loop->timers.items[i];

		if (timer.due_ns > now_ns)
			continue;
		loop->timers.items[i].due_ns =
			timer.period_ns ? now_ns + timer.period_ns -
						  (now_ns - timer.due_ns) % timer.period_ns
					: NEVER;
		if (!timer.callback.handle(timer.callback.context))
			return false;
	}
	return true;
}

bool loop_turn(struct loop *loop)
{
	if (!wait_for_events(loop))
		return false;
	for (size_t i = 0; i < loop->watched.count && !loop->stopped; i++) {
		struct callback watcher = loop->watchers.items[i];

		if (loop->watched.items[i].revents && !watcher.handle(watcher.context))
			return false;
	}
	return fire_timers(loop);
}

void loop_stop(struct loop *loop)
{
	loop->stopped = true;
}

bool loop_is_stopped(const struct loop *loop)
{
	return loop->stopped;
}
