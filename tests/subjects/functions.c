/* Functions that are hard to probe. It prints their results, which no probe may change. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "subject.h"

static volatile long sink;
static int cleanup_count;

[[gnu::cold]] OPAQUE void log_error(long value)
{
	sink = value;
}

/* Its error path is in handle_request.cold, where the top of the stack is a local variable. */
OPAQUE long handle_request(long input)
{
	volatile long state[2] = { 7, 7 };

	if (input > 2) {
		log_error(input);
		return (state[0] + state[1]) / 2 + 1;
	}
	return state[0];
}

/* The kernel's trampoline stops at a depth of 64. */
OPAQUE long descend(long depth)
{
	if (depth)
		sink = descend(depth - 1);
	return 1;
}

/* pthread_exit() unwinds the stack as an exception does. */
OPAQUE long unwind_if_negative(long value)
{
	if (value < 0)
		pthread_exit(nullptr);
	return value;
}

OPAQUE long tail_call_locally(long value)
{
	return unwind_if_negative(value * 10);
}

OPAQUE long tail_call_library(const char *text)
{
	return strtol(text, nullptr, 10);
}

OPAQUE long tail_call_pointer(long (*function)(long), long value)
{
	return function(value);
}

static void count_cleanup(const int *unused)
{
	cleanup_count++;
}

static void *run_unwinding_thread(void *unused)
{
	[[gnu::cleanup(count_cleanup)]] int guard = 0;

	sink = tail_call_locally(-1);
	return nullptr;
}

/* Only a .constprop clone is emitted. */
[[gnu::noinline]] static long scale(long value, long factor)
{
	for (long i = 0; i < factor; i++)
		sink += value;
	return value * factor;
}

OPAQUE long checksum_generic(long value)
{
	return value;
}

OPAQUE long checksum_fast(long value)
{
	return value + 100;
}

[[gnu::used]] static long (*resolve_checksum(void))(long)
{
	return sink ? checksum_generic : checksum_fast;
}

[[gnu::ifunc("resolve_checksum")]] long checksum(long value);

OPAQUE long add_in_cxx(int value) __asm__("_ZN4shop3addEi");
OPAQUE long add_in_rust(long value) __asm__("_ZN4cart3add17h0123456789abcdefE");

static long add_in_cxx(int value)
{
	return value + 1;
}

static long add_in_rust(long value)
{
	return value + 2;
}

/* Exits with 0 only if the probes have left memset() and strlen() working. */
static int call_libc(void)
{
	static volatile size_t length = 777;
	static char text[1000];
	int failure_count = 0;

	for (int i = 0; i < 5; i++) {
		char *volatile pointer = text;

		memset(pointer, 'a' + i, length);
		failure_count += strlen(pointer) != length || pointer[length / 2] != 'a' + i;
	}
	return failure_count;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return call_libc();

	long sum = 0;
	pthread_t thread;

	for (int i = 1; i <= 3; i++) {
		sum += handle_request(i) + unwind_if_negative(i) + tail_call_locally(i) +
		       tail_call_library("500") + tail_call_pointer(labs, 0) +
		       scale(sink & 1, 1000) * 0 + checksum(i) + add_in_cxx(i) + add_in_rust(i);
	}
	sum += descend(99);
	pthread_create(&thread, nullptr, run_unwinding_thread, nullptr);
	pthread_join(thread, nullptr);
	printf("sum=%ld cleanups=%d semaphore=%d\n", sum, cleanup_count, fire_usdt_probes());
}
