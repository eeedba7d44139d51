#include "testing.h"

#include "system/symbol_table.h"

#include "stack_resolver.h"

#define WAKEUP "try_to_wake_up __wake_up_common sock_def_readable tcp_v4_rcv "
#define BACKLOG WAKEUP "process_backlog __napi_poll net_rx_action "
#define SEND "__local_bh_enable_ip __dev_queue_xmit tcp_sendmsg"

static void free_resolver(struct stack_resolver *const *resolver)
{
	stack_resolver_release(*resolver);
	free(*resolver);
}

#define RESOLVER(name) \
	[[gnu::cleanup(free_resolver)]] struct stack_resolver *name = NEW(struct stack_resolver)

/* Gives the resolver a symbol for each word of `functions`, and the record a frame in each. */
static struct frames_record make_record(struct stack_resolver *resolver, const char *functions)
{
	AUTO_FREE char *copy = must(strdup(functions));
	struct frames_record record = {};
	size_t count = 0;

	resolver->names.kernel = symbol_table_new();
	resolver->names.kernel_tried = true;
	for (char *rest = copy; rest; count++) {
		record.frames[count] = 0x1000 * (count + 1) + 8;
		symbol_table_add(resolver->names.kernel, 0x1000 * (count + 1), 0x100,
				 strsep(&rest, " "));
	}
	record.kernel_size = (int32_t)(count * sizeof(uint64_t));
	return record;
}

static bool is_interrupt(const char *functions, bool is_on_irq_stack)
{
	RESOLVER(resolver);
	struct frames_record record = make_record(resolver, functions);

	record.record.event.flags = is_on_irq_stack ? WOKEN_BY_INTERRUPT : 0;
	return stack_resolver_is_interrupt(resolver, &record);
}

TEST(the_sender_is_the_waker_in_its_own_softirq)
{
	assert_false(is_interrupt(BACKLOG "handle_softirqs do_softirq.part.0 " SEND, true));
	assert_false(is_interrupt(BACKLOG "__do_softirq ____do_softirq call_on_irq_stack "
					  "do_softirq_own_stack do_softirq " SEND,
				  true));
	assert_false(is_interrupt("try_to_wake_up complete handle_mm_fault", false));
}

TEST(timers_and_devices_stay_interrupts_whatever_they_interrupt)
{
	/* A hard interrupt inside the sender's softirq. */
	assert_true(is_interrupt(
		"try_to_wake_up hrtimer_interrupt " BACKLOG "__do_softirq do_softirq " SEND, true));
	/* Other softirqs that were pending when the sender ran its own. */
	assert_true(is_interrupt("try_to_wake_up run_timer_softirq __do_softirq do_softirq " SEND,
				 true));
	assert_true(is_interrupt(WAKEUP "virtnet_poll net_rx_action __do_softirq do_softirq " SEND,
				 true));
	/* A backlog that an interrupt's exit processes. */
	assert_true(is_interrupt(BACKLOG "__do_softirq do_softirq_own_stack irq_exit_rcu " SEND,
				 false));
	/* Stacks that end before they show the cause. */
	assert_true(is_interrupt(BACKLOG "__do_softirq", false));
	assert_true(is_interrupt("try_to_wake_up", true));
}

TEST(a_kernel_stack_is_marked_only_if_frames_are_missing)
{
	for (size_t depth = 32; depth <= 33; depth++) {
		RESOLVER(resolver);
		char functions[2 * 33] = "";

		for (size_t i = 0; i < 2 * depth - 1; i++)
			functions[i] = i % 2 ? ' ' : 'f';

		struct frames_record record = make_record(resolver, functions);
		const strings *frames =
			&stack_resolver_find_blocked_stack(resolver, &record)->frames;
		assert_int_equal(frames->count, depth);
		assert_string_equal(frames->items[depth - 1], depth == 32 ? "f" : "[truncated]");
	}
}

RUN_TESTS(CASE(the_sender_is_the_waker_in_its_own_softirq),
	  CASE(timers_and_devices_stay_interrupts_whatever_they_interrupt),
	  CASE(a_kernel_stack_is_marked_only_if_frames_are_missing))
