/*
 * Settings that all workloads take:
 *
 *   cpu=N     pin to it          name=TEXT   the task's name
 *   fifo=1    SCHED_FIFO         stats=FILE  write the main thread's figures there at the end
 *   wait=1    print "ready", and start at SIGUSR1
 *   then_wait=1  print "finished", and exit at SIGUSR1
 */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "system/tasks.h"

#include "workload.h"

static char **settings;

const char *text_setting(const char *name, const char *otherwise)
{
	for (char **word = settings; *word && strcmp(*word, "--") != 0; word++) {
		const char *rest = text_after(*word, name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return otherwise;
}

char **command_setting(void)
{
	char **word = settings;

	while (*word && strcmp(*word++, "--") != 0)
		;
	return word;
}

long setting(const char *name, long otherwise)
{
	const char *text = text_setting(name, nullptr);

	return text ? strtol(text, nullptr, 10) : otherwise;
}

void pin(pid_t tid, long cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	require(sched_setaffinity(tid, sizeof(only), &only) == 0, "sched_setaffinity");
}

void set_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

void spin_for(uint64_t ns)
{
	for (uint64_t end_ns = monotonic_ns() + ns; monotonic_ns() < end_ns;) {
		for (volatile int i = 0; i < 10000; i++)
			;
	}
}

void sleep_for(uint64_t ns)
{
	struct timespec left = timespec_from_ns(ns);

	while (nanosleep(&left, &left) != 0)
		;
}

void wait_until_asleep(pid_t tid)
{
	struct task_status status;

	do {
		sleep_for(200 * MICROSECOND);
	} while (task_read_status(tid, &status) && status.state != 'S');
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t small_stack;
	pthread_t thread;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 128 << 10);
	require(pthread_create(&thread, &small_stack, body, argument) == 0, "pthread_create");
	pthread_attr_destroy(&small_stack);
	return thread;
}

void send_byte(int descriptor)
{
	require(write(descriptor, "", 1) == 1, "write");
}

void receive_byte(int descriptor)
{
	require(read(descriptor, &(char){ 0 }, 1) == 1, "read");
}

struct thread_times {
	uint64_t cpu_ns, waited_ns;
};

/* When it was held, which is where a trace of it begins. */
static struct thread_times start_times;

static struct thread_times read_thread_times(void)
{
	AUTO_FREE char *schedstat = file_read_text("/proc/thread-self/schedstat");

	require(schedstat, "/proc/thread-self/schedstat");
	return (struct thread_times){ clock_ns(CLOCK_THREAD_CPUTIME_ID),
				      strtoull(strchrnul(schedstat, ' '), nullptr, 10) };
}

void write_stats(void)
{
	const char *path = text_setting("stats", nullptr);
	struct rusage thread, process;

	if (!path)
		return;

	AUTO_FCLOSE FILE *stats = fopen(path, "we");
	struct thread_times times = read_thread_times();
	require(stats, path);
	getrusage(RUSAGE_THREAD, &thread);
	getrusage(RUSAGE_SELF, &process);
	fprintf(stats, "{\"tid\":%d,\"switches\":%ld,\"process_switches\":%ld,", gettid(),
		thread.ru_nvcsw + thread.ru_nivcsw, process.ru_nvcsw + process.ru_nivcsw);
	fprintf(stats, "\"getppid_number\":%d,\"cpu_ns\":%" PRIu64 ",\"waited_ns\":%" PRIu64 "}\n",
		SYS_getppid, times.cpu_ns - start_times.cpu_ns,
		times.waited_ns - start_times.waited_ns);
}

void wait_for_signal(const char *message)
{
	sigset_t go;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, nullptr);
	puts(message);
	fflush(stdout);
	sigwait(&go, &(int){ 0 });
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} workloads[] = {
		{ "sleep", run_sleep },
		{ "spin", run_spin },
		{ "pingpong", run_pingpong },
		{ "late", run_late },
		{ "states", run_states },
		{ "threads", run_threads },
		{ "forks", run_forks },
		{ "as", run_as },
		{ "hop", run_hop },
		{ "moved", run_moved },
		{ "crowd", run_crowd },
		{ "chased", run_chased },
		{ "faults", run_faults },
		{ "zero", run_zero },
		{ "syscalls", run_syscalls },
		{ "calls", run_calls },
		{ "recursion", run_recursion },
		{ "deep", run_deep },
		{ "jit", run_jit },
		{ "connects", run_connects },
		{ "loopback", run_loopback },
		{ "flood", run_flood },
		{ "burst", run_burst },
		{ "exec", run_exec },
		{ "unreported", run_unreported },
		{ "map_lookups", run_map_lookups },
	};

	settings = argv + 1;
	if (setting("cpu", -1) >= 0)
		pin(0, setting("cpu", -1));
	if (text_setting("name", nullptr))
		set_name(text_setting("name", nullptr));

	struct sched_param fifo = { (int)setting("fifo", 0) };
	if (fifo.sched_priority)
		require(sched_setscheduler(0, SCHED_FIFO, &fifo) == 0, "SCHED_FIFO");
	if (setting("wait", 0)) {
		/* Reading its own code from a file would add sleeps to the known answer. */
		require(mlockall(MCL_CURRENT) == 0, "mlockall");
		start_times = read_thread_times();
		wait_for_signal("ready");
	}

	for (size_t i = 0; argc > 1 && i < countof(workloads); i++) {
		if (strcmp(argv[1], workloads[i].name) == 0) {
			workloads[i].run();
			write_stats();
			if (setting("then_wait", 0))
				wait_for_signal("finished");
			return EXIT_SUCCESS;
		}
	}
	errx(2, "no such workload");
}
