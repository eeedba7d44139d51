/*
 * Runs the user's program once for each call of a user function, where a probed instruction also
 * runs for other reasons. A call is identified by its stack pointer, which is the same at its
 * entry, its tail calls and its return. A jump to an entry is probed too, to tell it from a new
 * call.
 *
 * FUNCTION_ID tells the probed functions apart, and is the index of the user's program. ROLES are
 * those of the probed instruction.
 */
#include "call_filter.h"
#include "include/registers.h"

#define JUMP_ROLES (ROLE_LOOP | ROLE_TAIL_CALL | ROLE_DYNAMIC_TAIL_CALL)

/* An exception or a longjmp() leaves an entry behind, until the next call or an eviction. */
BPF_TABLE("lru_hash", struct call_key, struct pending_call, pending_calls, 65536);
BPF_PERCPU_ARRAY(missed_returns, u64, 1);
BPF_PROG_ARRAY(handlers, 16384);

static struct call_key make_key(u64 *registers)
{
	struct call_key key = { bpf_get_current_pid_tgid() >> 32, FUNCTION_ID,
				registers[STACK_POINTER_INDEX] };

	return key;
}

static u64 read_return_address(u64 *registers)
{
#ifdef LINK_REGISTER_INDEX
	return registers[LINK_REGISTER_INDEX];
#else
	u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (void *)registers[STACK_POINTER_INDEX]);
	return address;
#endif
}

static void remove_call(struct call_key *key, u64 missed_count)
{
	int index = 0;
	u64 *total = missed_returns.lookup(&index);

	if (total && missed_count)
		__sync_fetch_and_add(total, missed_count);
	pending_calls.delete(key);
}

/* For the entry of a function whose first instruction is the head of a loop. */
int filter_entry(u64 *registers)
{
	struct call_key key = make_key(registers);
	struct pending_call call = {};
	int has_jumped = 0;

	if (ROLES & (ROLE_ENTRY | ROLE_NOT_TAKEN))
		has_jumped = pending_calls.delete(&key) == 0;
	if (ROLES & ROLE_LOOP)
		pending_calls.update(&key, &call);
	if ((ROLES & ROLE_ENTRY) && !has_jumped)
		handlers.call((void *)registers, key.function_id);
	return 0;
}

static void handle_entry(struct call_key *key, u64 return_address)
{
	struct pending_call *call = pending_calls.lookup(key);
	struct pending_call new_call = { .return_address = return_address, .call_count = 1 };

	if (call) {
		u32 is_dynamic = call->jump_roles & ROLE_DYNAMIC_TAIL_CALL;

		if (call->jump_roles && call->return_address == return_address &&
		    !(is_dynamic && (ROLES & ROLE_ENTRY))) {
			if ((ROLES & ROLE_ENTRY) && (call->jump_roles & ROLE_TAIL_CALL))
				call->call_count++;
			call->jump_roles = 0;
			return;
		}
		/* A new call has the frame, so the previous one was unwound or returned unseen. */
		remove_call(key, is_dynamic ? call->call_count : 0);
	}
	if (ROLES & ROLE_ENTRY)
		pending_calls.update(key, &new_call);
}

/* For the return of a function that shares its return instructions with other functions. */
int filter_return(u64 *registers)
{
	struct call_key key = make_key(registers);
	u64 return_address = read_return_address(registers);

	if (ROLES & (ROLE_ENTRY | ROLE_CALLEE_ENTRY))
		handle_entry(&key, return_address);

	struct pending_call *call = pending_calls.lookup(&key);
	if (!call || call->return_address != return_address)
		return 0;
	if (ROLES & ROLE_DYNAMIC_TAIL_CALL)
		call->jump_ns = bpf_ktime_get_ns();
	if (ROLES & (ROLE_NOT_TAKEN | JUMP_ROLES))
		call->jump_roles = ROLES & JUMP_ROLES;
	if (!(ROLES & ROLE_RETURN))
		return 0;
	/* handlers.call() does not return, so each repeat is a separate probe on the instruction.
	 */
	call->return_count++;
	if (call->return_count >= call->call_count || call->return_count == RETURN_REPEAT_LIMIT)
		remove_call(&key, call->call_count - call->return_count);
	handlers.call((void *)registers, key.function_id);
	return 0;
}
