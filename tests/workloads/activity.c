/* Workloads that fault, call and send a known number of times. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

#include "workload.h"

static constexpr size_t PAGES_AT_ONCE = 256;

/* count= page faults. With then_ms=, it spins for so long afterwards. */
void run_faults(void)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(nullptr, PAGES_AT_ONCE * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long count = setting("count", 1);
	uint64_t start_ns = monotonic_ns();

	require(memory != MAP_FAILED, "mmap");
	madvise((void *)memory, PAGES_AT_ONCE * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++) {
		if ((size_t)i % PAGES_AT_ONCE == 0)
			madvise((void *)memory, PAGES_AT_ONCE * page, MADV_DONTNEED);
		memory[(size_t)i % PAGES_AT_ONCE * page] = 1;
	}
	if (setting("timed", 0))
		printf("%.1f\n", (double)(monotonic_ns() - start_ns) / (double)count);
	spin_for((uint64_t)setting("then_ms", 0) * MILLISECOND);
}

/* After delay_ms=, reads /dev/zero for ms=. */
void run_zero(void)
{
	static char buffer[1 << 20];
	AUTO_CLOSE int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);

	sleep_for((uint64_t)setting("delay_ms", 0) * MILLISECOND);
	for (uint64_t end_ns = monotonic_ns() + (uint64_t)setting("ms", 400) * MILLISECOND;
	     monotonic_ns() < end_ns;)
		require(read(zero, buffer, sizeof(buffer)) > 0, "read");
}

/* count= calls each of getppid(), and of openat() on path=. */
void run_syscalls(void)
{
	for (long i = setting("count", 1); i > 0; i--) {
		AUTO_CLOSE int file = open(text_setting("path", "/dev/null"), O_RDONLY | O_CLOEXEC);

		syscall(SYS_getppid);
	}
}

long known_function(long argument);
void known_spin(uint64_t end_ns) __asm__("_ZN5known4spinEm");

__attribute__((noinline, used)) long known_function(long argument)
{
	__asm__ volatile("");
	return 2 * argument;
}

/* It has the name of C++'s known::spin(unsigned long). */
__attribute__((noinline, used)) void known_spin(uint64_t end_ns)
{
	while (monotonic_ns() < end_ns) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

__attribute__((noinline)) static void spin_at_depth(long depth, uint64_t end_ns)
{
	if (depth > 1)
		spin_at_depth(depth - 1, end_ns);
	else
		known_spin(end_ns);
	__asm__ volatile(""); /* prevents a tail call */
}

/* Spins for ms=, below depth= nested calls. */
void run_recursion(void)
{
	spin_at_depth(setting("depth", 1),
		      monotonic_ns() + (uint64_t)setting("ms", 0) * MILLISECOND);
}

/* Calls known_function() with 1 to count=, mallocs 1,000 bytes as often, and spins for ms=. */
void run_calls(void)
{
	long count = setting("count", 1);
	uint64_t start_ns = monotonic_ns();

	for (long i = 1; i <= count; i++) {
		void *volatile block = malloc(1000);

		free(block);
		require(known_function(i) == 2 * i, "known_function");
	}
	known_spin(start_ns + (uint64_t)setting("ms", 0) * MILLISECOND);
}

[[gnu::noinline]] static void sleep_at_depth(long depth)
{
	/* Unlike libc's nanosleep(), syscall() leaves the frame pointer alone. */
	if (depth <= 1)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 20 * MILLISECOND }, nullptr);
	else
		sleep_at_depth(depth - 1);
	/* Prevents a tail call. */
	asm volatile("");
}

/* Sleeps once, below depth= nested calls. */
void run_deep(void)
{
	sleep_at_depth(setting("depth", 1));
}

/* Spins for ms= in code that it has made, which its perf map calls jitted_loop. */
void run_jit(void)
{
#ifdef __aarch64__
	/* subs x0, x0, #1; b.ne back; ret */
	static const uint32_t code[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
	/* dec %rdi; jnz back; ret */
	static const unsigned char code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif
	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it stands for a JIT compiler. */
	void *memory = mmap(nullptr, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	AUTO_FREE char *path = format_string("/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "wxe");

	require(memory != MAP_FAILED && map, "cannot set up the code");
	memcpy(memory, code, sizeof(code));
	__builtin___clear_cache(memory, (char *)memory + sizeof(code));
	fprintf(map, "%lx %zx jitted_loop\n", (unsigned long)memory, sizeof(code));
	fclose(map);
	for (uint64_t end_ns = monotonic_ns() + (uint64_t)setting("ms", 0) * MILLISECOND;
	     monotonic_ns() < end_ns;)
		((void (*)(long))memory)(1000000);
	unlink(path);
}

static int open_socket(int type)
{
	int descriptor = socket(AF_INET, type, 0);

	require(descriptor >= 0, "socket");
	return descriptor;
}

static void enable_socket_option(int descriptor, int option)
{
	require(setsockopt(descriptor, SOL_SOCKET, option, &(int){ 1 }, sizeof(int)) == 0,
		"setsockopt");
}

static int bind_to_loopback(int type, struct sockaddr_in *address)
{
	int bound = open_socket(type);

	*address = (struct sockaddr_in){ AF_INET,
					 htons((uint16_t)setting("port", 0)),
					 { htonl(INADDR_LOOPBACK) } };
	require(bind(bound, (struct sockaddr *)address, sizeof(*address)) == 0 &&
			getsockname(bound, (struct sockaddr *)address,
				    &(socklen_t){ sizeof(*address) }) == 0,
		"bind");
	return bound;
}

/* Connects count= times to its own listener on the loopback, at port=. */
void run_connects(void)
{
	struct sockaddr_in address;
	AUTO_CLOSE int listener = bind_to_loopback(SOCK_STREAM, &address);

	require(listen(listener, 1) == 0, "listen");
	for (long i = setting("count", 1); i > 0; i--) {
		AUTO_CLOSE int client = open_socket(SOCK_STREAM);

		require(connect(client, (struct sockaddr *)&address, sizeof(address)) == 0,
			"connect");
		close(accept(listener, nullptr, nullptr));
	}
}

static void *send_to_sleeping_receiver(void *descriptor)
{
	set_name("sender");
	for (long i = setting("count", 1); i > 0; i--) {
		wait_until_asleep(getpid());
		send_byte(*(const int *)descriptor);
	}
	return nullptr;
}

/* The thread "sender" wakes the main thread count= times over loopback TCP, or with udp=1 UDP. */
void run_loopback(void)
{
	int type = setting("udp", 0) ? SOCK_DGRAM : SOCK_STREAM;
	struct sockaddr_in address;
	AUTO_CLOSE int bound = bind_to_loopback(type, &address);
	AUTO_CLOSE int sender = open_socket(type);

	require(type == SOCK_DGRAM || listen(bound, 1) == 0, "listen");
	/* Otherwise a byte can wait for the delayed acknowledgement of the one before. */
	require(type == SOCK_DGRAM ||
			setsockopt(sender, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0,
		"TCP_NODELAY");
	require(connect(sender, (struct sockaddr *)&address, sizeof(address)) == 0, "connect");

	AUTO_CLOSE int receiver = type == SOCK_DGRAM ? dup(bound) : accept(bound, nullptr, nullptr);
	pthread_t thread = start_thread(send_to_sleeping_receiver, &sender);
	for (long i = setting("count", 1); i > 0; i--)
		receive_byte(receiver);
	pthread_join(thread, nullptr);
}

/*
 * For ms=, broadcasts a datagram on the loopback every us= to sockets= sockets of its own, which
 * never read. The softirq that delivers each takes far longer than the send.
 */
void run_flood(void)
{
	struct sockaddr_in address = { AF_INET,
				       htons(4500),
				       { htonl(INADDR_LOOPBACK | 0xffffff) } };
	AUTO_CLOSE int sender = open_socket(SOCK_DGRAM);

	enable_socket_option(sender, SO_BROADCAST);
	for (long i = setting("sockets", 1); i > 0; i--) {
		int receiver = open_socket(SOCK_DGRAM);

		enable_socket_option(receiver, SO_REUSEADDR);
		require(bind(receiver, (struct sockaddr *)&address, sizeof(address)) == 0, "bind");
	}
	require(connect(sender, (struct sockaddr *)&address, sizeof(address)) == 0, "connect");
	for (uint64_t end_ns = monotonic_ns() + (uint64_t)setting("ms", 0) * MILLISECOND;
	     monotonic_ns() < end_ns;) {
		require(send(sender, "", 1, 0) == 1, "send");
		sleep_for((uint64_t)setting("us", 0) * MICROSECOND);
	}
}
