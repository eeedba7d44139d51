#include "command/child.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/tasks.h"

constexpr int TERMINATION_GRACE_MS = 1000;
constexpr int SIGNAL_STATUS_BASE = 128;

[[noreturn]] static void wait_then_exec(int channel, char **argv, bool stdout_to_stderr)
{
	char go;

	/* Its first moments are traced, and should not go by the tracer's name. */
	prctl(PR_SET_NAME, basename(argv[0]));
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(argv[0], argv);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_CANNOT_START);
}

bool child_fork(struct child *child, char **argv, bool stdout_to_stderr)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_errno("cannot start %s", argv[0]);

	AUTO_CLOSE int childs_end = ends[1];
	pid_t pid = fork();
	if (pid <= 0)
		close_indirect(&ends[0]);
	if (pid < 0)
		return fail_errno("cannot start %s", argv[0]);
	if (pid == 0)
		wait_then_exec(childs_end, argv, stdout_to_stderr);
	*child = (struct child){ pid, ends[0], argv[0] };
	return true;
}

bool child_release(struct child *child)
{
	int cause;

	/* A successful exec closes the other end. */
	if (send(child->channel, "", 1, MSG_NOSIGNAL) == 1 &&
	    TEMP_FAILURE_RETRY(read(child->channel, &cause, sizeof(cause))) == sizeof(cause))
		return fail("cannot start %s: %s", child->name, strerror(cause));
	return true;
}

int child_finish(struct child *child)
{
	int status = 0;

	if (!child->pid)
		return 0;
	close(child->channel);
	if (waitpid(child->pid, &status, WNOHANG) == 0) {
		AUTO_CLOSE int exited = task_open_process(child->pid);

		kill(child->pid, SIGTERM);
		kill(child->pid, SIGCONT);
		poll(&(struct pollfd){ exited, POLLIN, 0 }, 1, TERMINATION_GRACE_MS);
		waitpid(child->pid, &status, WNOHANG);
	}
	child->pid = 0;
	return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
