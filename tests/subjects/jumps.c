/* Functions that jump to an entry. The argument selects a scenario, which prints its result. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "subject.h"

static jmp_buf jump_buffer;
static long cleanup_count, frame_count;

OPAQUE long tail_call_read(int descriptor, void *buffer, size_t size)
{
	return read(descriptor, buffer, size);
}

static void count_cleanup(const int *unused)
{
	cleanup_count++;
}

static void *run_cancelled_thread(void *unused)
{
	[[gnu::cleanup(count_cleanup)]] int guard = 0;
	long (*volatile function)(int, void *, size_t) = tail_call_read;

	function(-1, nullptr, 0);
	pthread_cancel(pthread_self());
	function(-1, nullptr, 0);
	return nullptr;
}

static long cancel_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, nullptr, run_cancelled_thread, nullptr);
	pthread_join(thread, nullptr);
	return cleanup_count;
}

static void count_frames(void)
{
	void *addresses[32];

	/* NOLINTNEXTLINE(bugprone-signal-handler) */
	frame_count = backtrace(addresses, 32);
}

static ssize_t write_cookie(void *cookie, const char *buffer, size_t size)
{
	count_frames();
	return (ssize_t)size;
}

OPAQUE int tail_call_fflush(FILE *stream)
{
	return fflush(stream);
}

static long unwind_in_callback(void)
{
	FILE *stream = fopencookie(nullptr, "w", (cookie_io_functions_t){ .write = write_cookie });

	fputc('x', stream);
	tail_call_fflush(stream);
	fclose(stream);
	return frame_count;
}

OPAQUE size_t tail_call_strlen(const char *text)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the fault is intended. */
	return strlen(text);
}

static void handle_fault(int signal_number)
{
	count_frames();
	siglongjmp(jump_buffer, 1);
}

static long unwind_in_signal_handler(void)
{
	signal(SIGSEGV, handle_fault);
	tail_call_strlen("seven..");
	if (!sigsetjmp(jump_buffer, 1))
		tail_call_strlen(nullptr);
	return frame_count;
}

/* Some of glibc's implementations run on into strcasecmp_l(), and use a jump table there. */
OPAQUE int tail_call_strcasecmp(const char *left, const char *right)
{
	return strcasecmp(left, right);
}

OPAQUE long jump_if_negative(long value)
{
	if (value < 0)
		longjmp(jump_buffer, 1);
	return value;
}

OPAQUE long tail_call_jump(long value)
{
	return jump_if_negative(value);
}

/* All calls have one return address and one stack pointer. */
static long abandon_tail_calls(void)
{
	long (*volatile functions[])(long) = { tail_call_jump, jump_if_negative, tail_call_jump };
	static volatile long sum, index;

	for (index = 0; index < 9; index++) {
		if (!setjmp(jump_buffer))
			sum += functions[index % 3](index % 3 - 1);
	}
	return sum;
}

OPAQUE long is_odd(long value);

OPAQUE long is_even(long value)
{
	return value ? is_odd(value - 1) : 1;
}

static long is_odd(long value)
{
	return value ? is_even(value - 1) : 0;
}

OPAQUE void do_nothing(void)
{
}

/* Each counts its argument down to 0 and returns 9. A compiler might put code before the loop. */
long loop_conditionally(long count);
long loop_unconditionally(long count);
long tail_call_loop(long count);

#define ASSEMBLY_FUNCTION(name, code)                                                      \
	__asm__(".pushsection .text; .p2align 4; .type " #name ", %function; " #name       \
		": .cfi_startproc; 0: " code "; .cfi_endproc; .size " #name ", . - " #name \
		"; .popsection")

#ifdef __aarch64__
ASSEMBLY_FUNCTION(loop_conditionally, "subs x0, x0, 1; b.ne 0b; mov x0, 9; ret");
ASSEMBLY_FUNCTION(loop_unconditionally, "subs x0, x0, 1; b.eq 1f; b 0b; 1: mov x0, 9; ret");
ASSEMBLY_FUNCTION(tail_call_loop, "cbnz x0, loop_conditionally; mov x0, 4; ret");
#else
ASSEMBLY_FUNCTION(loop_conditionally, "dec %rdi; jnz 0b; mov $9, %eax; ret");
ASSEMBLY_FUNCTION(loop_unconditionally, "dec %rdi; jz 1f; jmp 0b; 1: mov $9, %eax; ret");
ASSEMBLY_FUNCTION(tail_call_loop, "test %rdi, %rdi; jnz loop_conditionally; mov $4, %eax; ret");
#endif

static long run_loops(void)
{
	long sum = 0;

	for (long i = 0; i < 3; i++) {
		sum += loop_conditionally(5) + loop_unconditionally(5) + tail_call_loop(i * 5);
		do_nothing();
	}
	return sum;
}

static long run_scenario(const char *name)
{
	if (strcmp(name, "cancel") == 0)
		return cancel_thread();
	if (strcmp(name, "callback") == 0)
		return unwind_in_callback();
	if (strcmp(name, "signal") == 0)
		return unwind_in_signal_handler();
	if (strcmp(name, "compare") == 0)
		return tail_call_strcasecmp(name, "COMPARE");
	if (strcmp(name, "longjmp") == 0)
		return abandon_tail_calls();
	if (strcmp(name, "loops") == 0)
		return run_loops();
	return is_even(strtol(name, nullptr, 10));
}

int main(int argc, char **argv)
{
	printf("%ld\n", run_scenario(argv[1]));
}
