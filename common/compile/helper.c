#include "compile/helper.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "system/tasks.h"

/* A third of a compile is page faults unless the heap has huge pages and keeps what is freed. */
#define MALLOC_TUNING                                                                      \
	"GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_" \
	"threshold=0x40000000:glibc.malloc.top_pad=0x800000"
constexpr size_t OUTPUT_LIMIT = 256 << 20;

[[noreturn]] static void become_helper(char *const *argv, const int *descriptors, pid_t parent)
{
	/* Clang and libbcc obey CPATH, ARCH and more, none of which is in the cache key. */
	const char *libraries = getenv("LD_LIBRARY_PATH");
	char *environment[] = { MALLOC_TUNING,
				libraries ? format_string("LD_LIBRARY_PATH=%s", libraries)
					  : nullptr,
				nullptr };
	int moved[HELPER_DESCRIPTOR_COUNT];

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		_exit(EXIT_FAILURE);
	for (int i = 0; i < HELPER_DESCRIPTOR_COUNT; i++)
		moved[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, HELPER_DESCRIPTOR_COUNT);
	for (int i = 0; i < HELPER_DESCRIPTOR_COUNT; i++)
		dup2(moved[i], i);
	execve(argv[0], argv, environment);
	warn("cannot run %s", argv[0]);
	_exit(EXIT_FAILURE);
}

[[nodiscard]] static bool wait_for_exit(pid_t helper, int interrupt, int *status)
{
	AUTO_CLOSE int exited = task_open_process(helper);
	struct pollfd events[] = { { exited, POLLIN, 0 }, { interrupt, POLLIN, 0 } };

	if (exited >= 0 &&
	    TEMP_FAILURE_RETRY(poll(events, 2, HELPER_TIME_LIMIT_SECONDS * 1000)) == 0)
		error_set("the compiler did not finish in %d seconds", HELPER_TIME_LIMIT_SECONDS);
	else if (events[1].revents)
		error_set("interrupted");

	bool finished = events[0].revents && !events[1].revents;
	if (!finished)
		kill(helper, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(helper, status, 0));
	return finished;
}

[[nodiscard]] static char *read_back(int descriptor, size_t *size)
{
	lseek(descriptor, 0, SEEK_SET);
	return file_read_descriptor(descriptor, OUTPUT_LIMIT, size);
}

static void close_descriptors(const struct helper *helper)
{
	for (int i = 0; i < HELPER_DESCRIPTOR_COUNT; i++)
		close_indirect(&helper->descriptors[i]);
}

[[nodiscard]] static bool open_descriptors(struct helper *helper, int precompiled)
{
	int *descriptors = helper->descriptors, gate[2];

	memset(descriptors, -1, sizeof(helper->descriptors));
	for (int i = 0; i < HELPER_GATE_DESCRIPTOR; i++) {
		int shared = i == STDERR_FILENO                   ? descriptors[STDOUT_FILENO]
			     : i == HELPER_PRECOMPILED_DESCRIPTOR ? precompiled
								  : -1;

		descriptors[i] =
			shared < 0 ? file_in_memory("", 0) : fcntl(shared, F_DUPFD_CLOEXEC, 0);
		if (descriptors[i] < 0)
			return false;
	}
	if (pipe2(gate, O_CLOEXEC) != 0)
		return false;
	descriptors[HELPER_GATE_DESCRIPTOR] = gate[0];
	helper->gate = gate[1];
	return true;
}

bool helper_start(struct helper *helper, const strings *arguments, int precompiled)
{
	AUTO_FREE char *program = file_installed_path(HELPER_PATH);
	AUTO_FREE_ARRAY strings argv = {};
	pid_t parent = getpid();

	if (!program)
		return false;
	APPEND(argv, program);
	FOR_EACH (argument, *arguments)
		APPEND(argv, *argument);
	APPEND(argv, nullptr);

	*helper = (struct helper){ .gate = -1 };
	if (!open_descriptors(helper, precompiled) || (helper->pid = fork()) < 0) {
		error_set_errno("cannot start the compiler");
		close_descriptors(helper);
		close_indirect(&helper->gate);
		return false;
	}
	if (helper->pid == 0)
		become_helper(argv.items, helper->descriptors, parent);
	return true;
}

void helper_feed(struct helper *helper, const char *text)
{
	int input = helper->descriptors[STDIN_FILENO];

	if (!file_write_all(input, text, strlen(text)) || lseek(input, 0, SEEK_SET) != 0) {
		helper->feeding_error = errno;
		kill(helper->pid, SIGKILL);
	}
	close(helper->gate);
}

[[nodiscard]] static bool collect(const struct helper *helper, int status,
				  struct helper_output *output)
{
	const int *descriptors = helper->descriptors;
	size_t length = 0;

	if (helper->feeding_error)
		return fail("cannot give the compiler its input: %s",
			    strerror(helper->feeding_error));
	output->messages = read_back(descriptors[STDOUT_FILENO], &length);
	output->result = read_back(descriptors[HELPER_RESULT_DESCRIPTOR], &output->result_size);
	output->sources = read_back(descriptors[HELPER_SOURCES_DESCRIPTOR], nullptr);
	if (!output->messages || !output->result || !output->sources)
		return fail("cannot read the compiler's output: %s", error_message());
	if (length && output->messages[length - 1] == '\n')
		output->messages[length - 1] = '\0';

	if (WIFSIGNALED(status))
		return fail("%s%sthe compiler crashed (%s)", output->messages, length ? "\n" : "",
			    strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status) == 0 || fail("%s", output->messages);
}

bool helper_finish(struct helper *helper, int interrupt, struct helper_output *output)
{
	int status = 0;

	*output = (struct helper_output){};

	bool succeeded =
		wait_for_exit(helper->pid, interrupt, &status) && collect(helper, status, output);
	close_descriptors(helper);
	return succeeded;
}

void helper_output_release(struct helper_output *output)
{
	free(output->messages);
	free(output->result);
	free(output->sources);
	*output = (struct helper_output){};
}
