/* USDT probes whose sites have their arguments in each kind of operand. */
#include "subject.h"

/* The operands follow the constraints, as in <sys/sdt.h>. */
#define USDT_SITE(name, semaphore, arguments, ...)                               \
	__asm__ volatile("990: nop\n"                                            \
			 ".pushsection .note.stapsdt, \"\", \"note\"\n"          \
			 ".balign 4\n"                                           \
			 ".4byte 8, 992f - 991f, 3\n"                            \
			 ".asciz \"stapsdt\"\n"                                  \
			 "991: .8byte 990b, 0, " semaphore "\n"                  \
			 ".asciz \"subject\", \"" name "\", \"" arguments "\"\n" \
			 "992: .balign 4\n"                                      \
			 ".popsection" ::__VA_ARGS__                             \
			 : "memory")

[[gnu::section(".probes"), gnu::used]] static volatile unsigned short guarded_semaphore;
static short global_values[] = { 5, -6, 7 };

OPAQUE void fire_with_pointers(const int *values, long index, long large)
{
	USDT_SITE("value", "0", "8@%0 8@%1", "r"(large), "r"("register"));
	USDT_SITE("value", "0", "-4@%0 8@%1", "m"(values[1]), "r"("offset"));
	USDT_SITE("value", "0", "-4@%0 8@%1", "m"(values[index]), "r"("indexed"));
	USDT_SITE("value", "0", "1@%0 8@%1", "r"(large), "r"("byte"));
}

bool fire_usdt_probes(void)
{
	fire_with_pointers((const int[]){ 1, -20, 300 }, 2, 0x1234567890);
	USDT_SITE("value", "0", "-4@%0 8@%1", "n"(-7), "r"("constant"));
#ifdef __x86_64__
	USDT_SITE("value", "0", "-2@%0 8@%1", "m"(global_values[1]), "r"("global"));
#else
	USDT_SITE("value", "0", "-2@%0 8@%1", "Q"(global_values[1]), "r"("global"));
#endif
	if (guarded_semaphore)
		USDT_SITE("guarded", "guarded_semaphore", "");
	return guarded_semaphore;
}
