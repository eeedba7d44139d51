#include "command/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

/* sudo and timeout can deliver one signal twice. */
constexpr uint64_t ECHO_NS = SECOND;

static int descriptor = -1;

/* A write to a reader that has stalled never returns, so a later signal ends the run at once. */
static void on_signal(int number)
{
	static uint64_t first_ns;
	int saved_errno = errno;

	if (!first_ns)
		first_ns = monotonic_ns();
	if (monotonic_ns() - first_ns > ECHO_NS)
		_exit(128 + number);
	eventfd_write(descriptor, 1);
	errno = saved_errno;
}

int signals_open(void)
{
	struct sigaction ending = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, hangup;

	descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (descriptor < 0) {
		error_set_errno("cannot watch for signals");
		return -1;
	}
	sigaddset(&ending.sa_mask, SIGINT);
	sigaddset(&ending.sa_mask, SIGTERM);
	sigaddset(&ending.sa_mask, SIGHUP);
	sigaction(SIGINT, &ending, nullptr);
	sigaction(SIGTERM, &ending, nullptr);
	/* Under nohup it stays ignored. */
	if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &ending, nullptr);
	sigprocmask(SIG_UNBLOCK, &ending.sa_mask, nullptr);

	/* A closed pipe and a file size limit then show as failed writes. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* If the caller ignored it, the exit status of children would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	return descriptor;
}

bool signals_are_pending(int signals)
{
	return poll(&(struct pollfd){ signals, POLLIN, 0 }, 1, 0) == 1;
}
