#pragma once

/* No caller inlines such a function, or relies on what it does. Clang only lints these files. */
#if __has_c_attribute(gnu::noipa)
#define OPAQUE [[gnu::noipa]] static
#else
#define OPAQUE [[gnu::noinline]] static
#endif

/* Passes each USDT site once. Returns whether the probe subject:guarded has a tracer. */
bool fire_usdt_probes(void);
