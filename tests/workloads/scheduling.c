/* Workloads that sleep, wake and compete in known ways. */
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "system/tasks.h"

#include "workload.h"

/* count= times: spins for spin_us=, and sleeps for us=. */
void run_sleep(void)
{
	for (long i = setting("count", 1); i > 0; i--) {
		spin_for((uint64_t)setting("spin_us", 0) * MICROSECOND);
		sleep_for((uint64_t)setting("us", 1000) * MICROSECOND);
	}
}

void run_spin(void)
{
	spin_for((uint64_t)setting("ms", 100) * MILLISECOND);
}

static int there[2], back[2];

static void open_pipes(void)
{
	require(pipe(there) == 0 && pipe(back) == 0, "pipe");
}

static void *echo(void *unused)
{
	set_name("echo");
	if (setting("echo_cpu", -1) >= 0)
		pin(0, setting("echo_cpu", -1));
	for (long i = setting("count", 1); i > 0; i--) {
		receive_byte(there[0]);
		send_byte(back[1]);
	}
	return nullptr;
}

/*
 * count= round trips with a thread, or with process=1 a process. With timed=1, prints the ns of
 * one.
 */
void run_pingpong(void)
{
	long count = setting("count", 1), as_process = setting("process", 0);
	pthread_t thread = 0;

	open_pipes();
	if (!as_process)
		thread = start_thread(echo, nullptr);
	else if (fork() == 0)
		_exit(echo(nullptr) != nullptr);

	uint64_t start_ns = monotonic_ns();
	for (long i = 0; i < count; i++) {
		send_byte(there[1]);
		receive_byte(back[0]);
	}
	if (setting("timed", 0))
		printf("%.1f\n", (double)(monotonic_ns() - start_ns) / (double)count);
	if (as_process)
		wait(nullptr);
	else
		pthread_join(thread, nullptr);
}

static atomic_bool is_over;

static void *spinner(void *unused)
{
	set_name("spinner");
	pin(0, 0);
	while (!is_over)
		;
	return nullptr;
}

static void *waker(void *unused)
{
	set_name("waker");
	pin(0, 1);
	for (long i = setting("count", 1); i > 0; i--) {
		wait_until_asleep(getpid());
		send_byte(there[1]);
		receive_byte(back[0]);
	}
	return nullptr;
}

/* "sleeper" shares CPU 0 with "spinner", and "waker" wakes it count= times for work_ms= of work. */
void run_late(void)
{
	uint64_t work_ns = (uint64_t)setting("work_ms", 8) * MILLISECOND;

	open_pipes();
	pin(0, 0);

	pthread_t threads[] = { start_thread(spinner, nullptr), start_thread(waker, nullptr) };
	set_name("sleeper");
	for (long i = setting("count", 1); i > 0; i--) {
		receive_byte(there[0]);
		for (uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + work_ns;
		     clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
			spin_for(100 * MICROSECOND);
		send_byte(back[1]);
	}
	is_over = true;
	for (size_t i = 0; i < countof(threads); i++)
		pthread_join(threads[i], nullptr);
}

static int nap(void *unused)
{
	sleep_for(20 * MILLISECOND);
	return 0;
}

static void continue_when_stopped(pid_t pid)
{
	struct task_status status;

	while (task_read_status(pid, &status) && status.state != 'T')
		sleep_for(MILLISECOND);
	sleep_for(20 * MILLISECOND);
	kill(pid, SIGCONT);
}

/* The main thread sleeps (S), is preempted (R), waits for a vfork (D), stops (T) and exits (Z). */
void run_states(void)
{
	static alignas(16) char stack[1 << 16];
	pid_t self = getpid();

	pin(0, 0);
	nap(nullptr);

	pthread_t rival = start_thread(spinner, nullptr);
	spin_for(100 * MILLISECOND);
	is_over = true;
	pthread_join(rival, nullptr);

	waitpid(clone(nap, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, nullptr), nullptr, 0);

	if (fork() == 0) {
		continue_when_stopped(self);
		_exit(0);
	}
	raise(SIGSTOP);
	wait(nullptr);
}

static void *worker(void *unused)
{
	set_name("worker");
	run_sleep();
	return nullptr;
}

/* threads= workers each do what `sleep` does, while the main thread only waits. */
void run_threads(void)
{
	AUTO_FREE_ARRAY ARRAY_OF(pthread_t) threads = {};

	for (long i = setting("threads", 2); i > 0; i--)
		APPEND(threads, start_thread(worker, nullptr));
	FOR_EACH (thread, threads)
		pthread_join(*thread, nullptr);
}

static void *sleep_and_exec(void *unused)
{
	AUTO_FREE char *count = format_string("count=%ld", setting("count", 1));

	run_sleep();
	execl("/proc/self/exe", "workload", "sleep", count, "name=after", nullptr);
	require(false, "execl");
	return nullptr;
}

/* A second thread does what `sleep` does, and then executes the same under the name "after". */
void run_exec(void)
{
	pthread_join(start_thread(sleep_and_exec, nullptr), nullptr);
}

static void *burst_member(void *unused)
{
	require(read(there[0], &(char){}, 1) == 0, "read");
	for (long i = setting("yields", 0); i > 0; i--)
		sched_yield();
	run_sleep();
	return nullptr;
}

/*
 * Starts tasks= threads, or with process=1 processes, and then wakes all at once to yield yields=
 * times and do what `sleep` does. With hold=1 it prints "ready" and waits for SIGUSR1 before it
 * wakes them.
 */
void run_burst(void)
{
	AUTO_FREE_ARRAY ARRAY_OF(pthread_t) threads = {};
	sigset_t release;

	sigemptyset(&release);
	sigaddset(&release, SIGUSR1);
	sigprocmask(SIG_BLOCK, &release, nullptr);
	open_pipes();
	for (long i = setting("tasks", 1); i > 0; i--) {
		if (!setting("process", 0)) {
			APPEND(threads, start_thread(burst_member, nullptr));
			continue;
		}

		pid_t child = fork();
		require(child >= 0, "fork");
		if (child == 0) {
			close(there[1]);
			_exit(burst_member(nullptr) != nullptr);
		}
	}
	if (setting("hold", 0))
		wait_for_signal("ready");
	close(there[1]);
	FOR_EACH (thread, threads)
		pthread_join(*thread, nullptr);
	while (wait(nullptr) > 0)
		;
}

static int nothing(void *unused)
{
	return 0;
}

/* count= processes, one after another, each of which exits at once. */
void run_forks(void)
{
	static alignas(16) char stack[1 << 16];

	for (long i = setting("count", 1); i > 0; i--)
		require(waitpid(clone(nothing, stack + sizeof(stack), CLONE_VM | SIGCHLD, nullptr),
				nullptr, 0) > 0,
			"clone");
}

/* Runs the command after "--" as the process id=. */
void run_as(void)
{
	pid_t wanted = (pid_t)setting("id", 0);
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = (uintptr_t)&wanted,
					.set_tid_size = 1 };
	long child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	require(child >= 0, "clone3");
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		require(execvp(command_setting()[0], command_setting()) == 0, "execvp");
	}
	wait(nullptr);
}
