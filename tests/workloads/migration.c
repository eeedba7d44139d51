/* Workloads that change CPU in known ways. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#include "workload.h"

/* Goes count= times through the CPUs of path=, such as 1,0, and spins spin_ms= before each move. */
void run_hop(void)
{
	for (long i = setting("count", 1); i > 0; i--) {
		for (char *at = (char *)text_setting("path", "1,0"); *at; at += *at == ',') {
			spin_for((uint64_t)setting("spin_ms", 0) * MILLISECOND);
			pin(0, strtol(at, &at, 10));
		}
	}
}

static int wake[2], woke[2];

static void *mover(void *unused)
{
	set_name("mover");
	for (long i = 0; i < setting("count", 1); i++) {
		wait_until_asleep(getpid());
		sleep_for((uint64_t)setting("ms", 0) * MILLISECOND / 2);
		pin(getpid(), !(i % 2));
		sleep_for((uint64_t)setting("ms", 0) * MILLISECOND / 2);
		send_byte(wake[1]);
		receive_byte(woke[0]);
	}
	return nullptr;
}

static void be_woken(void *(*other)(void *), void (*after_each)(void))
{
	require(pipe(wake) == 0 && pipe(woke) == 0, "pipe");

	pthread_t thread = start_thread(other, nullptr);
	for (long i = setting("count", 1); i > 0; i--) {
		receive_byte(wake[0]);
		if (after_each)
			after_each();
		send_byte(woke[1]);
	}
	pthread_join(thread, nullptr);
}

/*
 * Another thread moves this one between CPUs 0 and 1 in the middle of each of count= sleeps of ms=.
 */
void run_moved(void)
{
	be_woken(mover, nullptr);
}

static void allow_first_two_cpus(void)
{
	cpu_set_t both;

	CPU_ZERO(&both);
	CPU_SET(0, &both);
	CPU_SET(1, &both);
	require(sched_setaffinity(0, sizeof(both), &both) == 0, "sched_setaffinity");
}

static volatile int last_cpu;

static void note_cpu(void)
{
	last_cpu = sched_getcpu();
}

static void *chaser(void *unused)
{
	set_name("chaser");
	for (long i = setting("count", 1); i > 0; i--) {
		wait_until_asleep(getpid());
		pin(0, last_cpu);
		send_byte(wake[1]);
		receive_byte(woke[0]);
	}
	return nullptr;
}

/*
 * With fifo=1, this thread is woken count= times by one of the same priority that has just taken
 * its CPU. The real-time class then always wakes it on the other.
 */
void run_chased(void)
{
	allow_first_two_cpus();
	note_cpu();
	be_woken(chaser, note_cpu);
}

static pthread_barrier_t gathered;

static void *crowd_member(void *unused)
{
	pthread_barrier_wait(&gathered);
	spin_for(20 * MILLISECOND);
	allow_first_two_cpus();
	spin_for((uint64_t)setting("ms", 500) * MILLISECOND);
	return nullptr;
}

/*
 * With cpu=0: four spinners start there and are then allowed CPU 1, where only the balancer can put
 * them.
 */
void run_crowd(void)
{
	pthread_t threads[4];

	pthread_barrier_init(&gathered, nullptr, countof(threads));
	for (size_t i = 0; i < countof(threads); i++)
		threads[i] = start_thread(crowd_member, nullptr);
	for (size_t i = 0; i < countof(threads); i++)
		pthread_join(threads[i], nullptr);
}
