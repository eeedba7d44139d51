/* Workloads with known answers. Each is run as `workload NAME [SETTING=VALUE...]`. */
#pragma once

#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/clock.h"

const char *text_setting(const char *name, const char *otherwise);
/* What follows "--". */
char **command_setting(void);
long setting(const char *name, long otherwise);

/* Ends the process with the text of errno if the condition is false. */
static inline void require(bool condition, const char *operation)
{
	if (!condition)
		err(EXIT_FAILURE, "%s", operation);
}

void pin(pid_t tid, long cpu);
void set_name(const char *name);
void spin_for(uint64_t ns);
void sleep_for(uint64_t ns);
/* Until the thread is asleep, by /proc. */
void wait_until_asleep(pid_t tid);
pthread_t start_thread(void *(*body)(void *), void *argument);
/* Prints the message, and sleeps until SIGUSR1. */
void wait_for_signal(const char *message);
void send_byte(int descriptor);
void receive_byte(int descriptor);

/* Writes the calling thread's figures, as the kernel has them, to the file of `stats=`. */
void write_stats(void);

void run_sleep(void);
void run_spin(void);
void run_pingpong(void);
void run_late(void);
void run_states(void);
void run_threads(void);
void run_burst(void);
void run_exec(void);
void run_forks(void);
void run_as(void);

void run_hop(void);
void run_moved(void);
void run_crowd(void);
void run_chased(void);

void run_faults(void);
void run_zero(void);
void run_syscalls(void);
void run_calls(void);
void run_recursion(void);
void run_deep(void);
void run_jit(void);
void run_connects(void);
void run_loopback(void);
void run_flood(void);
void run_map_lookups(void);

void run_unreported(void);
