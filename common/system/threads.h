/* Threads that share out slow system calls. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* Work for a thread on another CPU. */
struct errand {
	void *(*work)(void *context);
	void *context;
	pthread_t thread;
	bool is_started;
};

/* It does not start if only one CPU is allowed, so the caller must be able to do without it. */
void errand_start(struct errand *errand);
void errand_await(struct errand *errand);

/* To close a kprobe is to sleep through several grace periods, which threads can share. */
void close_together(const int *descriptors, size_t count);
