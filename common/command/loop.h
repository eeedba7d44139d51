/* Waits for descriptors and timers, and calls their handlers. */
#pragma once

#include <stdint.h>

struct loop;

/* A handler that fails ends the loop with its error. */
typedef bool loop_handler(void *context);

struct loop *loop_new(void);
void loop_free(struct loop *loop);

/* `events` is poll's; with 0, only an error or a hang-up calls the handler. */
void loop_watch(struct loop *loop, int descriptor, short events, loop_handler *handle,
		void *context);
/* A handler may call this. */
void loop_unwatch(struct loop *loop, int descriptor);
/* A period of 0 fires once. Turns that were missed are skipped, not made up for. */
void loop_add_timer(struct loop *loop, uint64_t first_ns, uint64_t period_ns, loop_handler *handle,
		    void *context);

/* Waits once, and handles all that is due, in the order in which it was added. */
[[nodiscard]] bool loop_turn(struct loop *loop);
/* No handler is called after this. */
void loop_stop(struct loop *loop);
bool loop_is_stopped(const struct loop *loop);
